import pytest

from tests.support.served_api import ServedApi, free_port, write_site

LOG = "[ERROR] [1700000000.0] [motor]: motor controller fault: overcurrent\n"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One station for a module's tests, which must not need its robots to be free or to move."""
    folder, port = tmp_path_factory.mktemp("served"), free_port()
    (folder / "logs").mkdir()
    (folder / "logs" / "r1.log").write_text(LOG)
    (folder / "logs" / "link.log").symlink_to(folder / "site.toml")
    with ServedApi(write_site(folder, port=port, logs="logs"), f"http://127.0.0.1:{port}") as station:
        yield station.until("API listens")
