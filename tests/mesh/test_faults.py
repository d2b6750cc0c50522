"""One lab goes through every fault, and keeps its promises each time. The soak times the recoveries."""

import pytest

from tests.support.faults.catalogue import CLUSTER_FAULTS, FAULTS_IN_BRIEF
from tests.support.faults.promises import await_health, survive
from tests.support.faults.rig import LIGHT, running_rig

pytestmark = pytest.mark.long(minutes=6)


@pytest.fixture(scope="class")
def rig(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with running_rig(folder, request.cls.has_guest, request.cls.brokers, load=LIGHT) as running:
        await_health(running)
        yield running


@pytest.fixture(autouse=True)
def logs_of_a_failure(rig):
    yield
    print(rig.news())


class TestWithAGuest:
    brokers, has_guest = 1, True

    @pytest.mark.parametrize("fault", FAULTS_IN_BRIEF, ids=lambda fault: fault.name)
    def test_the_lab_survives(self, rig, fault):
        print(survive(rig, fault))


class TestWithThreeBrokers:
    brokers, has_guest = 3, False

    @pytest.mark.parametrize("fault", CLUSTER_FAULTS, ids=lambda fault: fault.name)
    def test_the_lab_survives(self, rig, fault):
        print(survive(rig, fault))
