from cyclorama_gateway.routes.common import attachment
from cyclorama_proto.recording import FileContent


async def test_a_download_asks_for_nothing_past_the_end_since_the_file_may_be_gone_by_then():
    async def part_at(offset):
        return FileContent({0: b"abc", 3: b"de"}[offset], 5)

    assert [part async for part in (await attachment(part_at, "a.mp4")).body_iterator] == [b"abc", b"de"]
