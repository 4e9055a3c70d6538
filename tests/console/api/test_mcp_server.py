"""The MCP SDK's client against `watchfloor mcp` and a running station."""

import sys

import pytest

pytestmark = pytest.mark.full


async def test_an_assistant_reads_the_fleet_diagnoses_a_log_proposes_and_stops_but_cannot_confirm(served):
    from mcp import Client, StdioServerParameters

    arguments = ["-m", "console", "mcp", "--site", str(served.site)]
    parameters = StdioServerParameters(command=sys.executable, args=arguments, env=served.environment)
    async with Client(parameters) as client:

        async def call(name, /, **given):
            result = await client.call_tool(name, given)
            return result.content[0].text if result.is_error else result.structured_content

        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        with served.client() as wms:
            routes = [route for path in wms.get("/openapi.json").json()["paths"].values() for route in path.values()]
        assert {route["operationId"] for route in routes} == {*tools, "follow_events", "read_metrics"}
        assert "deliver" in tools["propose_job"].input_schema["properties"]["skill"]["enum"]

        assert [robot["id"] for robot in (await call("list_robots"))["robots"]] == ["r1", "r2"]
        assert "r1" in (await call("read_figure", name="jobs", robot="r1"))["scope_text"]
        text = (served.site.parent / "logs" / "r1.log").read_text()
        for given in ({"log": text}, {"file": "r1.log", "robot": "r1"}):
            assert (await call("diagnose_log", **given))["cause"] == "drive_fault"
        for file in ("../site.toml", str(served.site), "link.log", "."):
            assert await call("diagnose_log", file=file) == "The site's folder of logs has no such file."

        job = await call("propose_job", skill="goto", args={"place": "d"}, ref="a1")
        assert (job["state"], job["sent_by"]) == ("proposed", "API caller assistant")
        assert "no such tool" in await call("confirm", card=1)
        assert "no such key" in await call("propose_job", skill="goto", args={"place": "d"}, confirmed=True)
        assert "is an obstacle" in await call("propose_job", skill="goto", args={"cell": [1, 3]})
        assert (await call("get_job", job=job["id"]))["state"] == "proposed"
        assert await call("stop", target="r2") == {"robots": [{"id": "r2", "confirmed": True}], "confirmed": True}

        served.site.write_text(served.site.read_text() + "[[[")
        async with Client(parameters) as later:
            assert (await later.call_tool("stop", {})).structured_content["confirmed"]
        assert "site file has a mistake" in await call("diagnose_log", log=text)

        served.__exit__()
        assert "Nothing was sent" in await call("stop")
        assert "stop" in {tool.name for tool in (await client.list_tools()).tools}
