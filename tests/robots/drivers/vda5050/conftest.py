import pytest

from backends.errors import InputError
from robots.emulators.vda5050.mosquitto import program


@pytest.fixture
def mosquitto():
    pytest.importorskip("paho", reason="needs the vda5050 extra")
    try:
        program("mosquitto", "mosquitto")
    except InputError:
        pytest.skip("needs mosquitto; .ci/install-vda5050 installs it")


@pytest.fixture
def vehicle(mosquitto, emulated):
    """Starts the emulator. Keywords are the driver's options."""
    return lambda **options: emulated("vda5050", **options)


@pytest.fixture
def rig(vehicle, connect):
    return connect(vehicle())
