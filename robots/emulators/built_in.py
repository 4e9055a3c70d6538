"""Pairs each driver that ships with the product with its emulator."""

from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

from robots.site.robot import DriverType

EMULATORS = {
    "ros": "robots.emulators.ros.emulator:RosEmulator",
    "spot": "robots.emulators.spot.emulator:SpotEmulator",
    "tello": "robots.emulators.tello.emulator:TelloEmulator",
    "vda5050": "robots.emulators.vda5050.emulator:VdaEmulator",
}
"""The emulator's class, by the name of the driver's package."""


def built_in_driver(name: str) -> DriverType:
    """Return the driver `ros`, `spot`, `tello` or `vda5050`, for a kind's `drivers`. Only that one is imported."""
    load_emulator = partial(resolve_name, EMULATORS[name])
    driver: DriverType = resolve_name(f"robots.drivers.{name}:DRIVER")
    return replace(driver, emulator=load_emulator)
