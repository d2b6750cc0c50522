"""The far ends of the lab's links: a UDP peer, and Open-DIS as another simulator."""

import io
import math
import socket

import pytest

from tests.support.lab import wait_for

HOME = (36.6, -121.9, 20.0)


class Peer(socket.socket):
    """It keeps all that it has been sent."""

    def __init__(self, decode, host="127.0.0.1"):
        super().__init__(socket.AF_INET, socket.SOCK_DGRAM)
        self.bind((host, 0))
        self.setblocking(False)
        self.port, self._decode, self._heard = self.getsockname()[1], decode, []

    @property
    def heard(self):
        try:
            while True:
                self._heard.append(self._decode(self.recv(1 << 16)))
        except BlockingIOError:
            return self._heard

    def wait(self, condition):
        return wait_for(lambda: [each for each in self.heard if condition(each)], what=lambda: self.heard)[-1]


def opendis(module):
    return pytest.importorskip(f"opendis.{module}", reason="needs `pip install --no-deps opendis`")


def gps():
    return opendis("RangeCoordinates").GPS()


def their_state(datagram):
    return opendis("PduFactory").createPdu(datagram)


def xyz(vector):
    return vector.x, vector.y, vector.z


def their_pdu(number, north_east_down=(0, 0, 0), bearing=0.0, speed=0.0, kind=(1, 1), appearance=0):
    """A level entity near HOME, which goes straight ahead by algorithm 6."""
    dis7, earth = opendis("dis7"), gps()
    pdu = dis7.EntityStatePdu(dis7.EntityID(7, 8, number), 2, entityAppearance=appearance, capabilities=0)
    pdu.exerciseID, pdu.pduType, pdu.protocolFamily, pdu.pduStatus = 1, 1, 1, 0
    pdu.entityType.entityKind, pdu.entityType.domain = kind
    pdu.entityLocation = dis7.Vector3Double(*earth.ned2ecef(north_east_down, earth.lla2ecef(HOME)))
    angles = earth.llarpy2ecef(*map(math.radians, HOME[:2]), HOME[2], 0, 0, math.radians(bearing))[3:]
    pdu.entityOrientation, pdu.entityLinearVelocity = (
        dis7.EulerAngles(*angles),
        dis7.Vector3Float(speed, 0, 0),
    )
    pdu.deadReckoningParameters.deadReckoningAlgorithm = 6
    pdu.marking.characterSet = 1
    pdu.marking.setString(f"Tank {number}")
    pdu.serialize(opendis("DataOutputStream").DataOutputStream(written := io.BytesIO()))
    return written.getvalue()
