"""The files that worlds have saved for their users."""

from fastapi import APIRouter, Response
from msgspec.structs import asdict

from cyclorama_gateway.routes.common import Gateway, attachment, reply
from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing
from cyclorama_proto.results import ResultName, ResultPart

router = APIRouter(tags=["results"])


@router.get("/results")
async def list_results(gateway: Gateway) -> Response:
    """Each one's `name`, `bytes`, `date` and `path`, the newest first."""
    results = (await gateway.lab.bus.ask(subjects.RESULTS, Nothing())).results
    return reply([asdict(each) for each in results])


@router.get("/results/{name}", response_class=Response)
async def get_result(name: str, gateway: Gateway) -> Response:
    """The file."""
    ask = gateway.lab.bus.ask
    return await attachment(lambda offset: ask(subjects.GET_RESULT, ResultPart(name, offset)), name)


@router.delete("/results/{name}", status_code=204)
async def delete_result(name: str, gateway: Gateway) -> None:
    """Delete it for good."""
    await gateway.lab.bus.ask(subjects.DELETE_RESULT, ResultName(name))
