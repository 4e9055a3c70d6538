import subprocess
import sys
from pathlib import Path

import pytest

from backends.errors import InputError
from robots.drivers.ros.options import bridge_address, filled
from robots.loader.site import load_site

COURIER = '[robots.courier-1]\nkind = "delivery"\ndriver = "sim"\n'
BY_PERSON = {"teleoperate", "wait", "inspect", "escalate"}
NAVIGATING = {"stop", "goto", "route", "retry_mission"}
SPEECH = '{ topic = "/say", type = "std_msgs/msg/String", args = { data = "{text}" } }'


@pytest.fixture
def courier(site_file):
    def loaded(options, navigation="nav2", address="127.0.0.1"):
        table = f'address = "{address}"\noptions = {{ navigation = "{navigation}"{options and ", "}{options} }}\n'
        return load_site(site_file((COURIER, COURIER.replace("sim", "ros") + table))).robots["courier-1"]

    return loaded


@pytest.mark.parametrize(
    ("options", "more"),
    [
        ("", set()),
        ('velocity = "cmd_vel"', {"move", "turn", "set_mode"}),
        ('clear_costmap = ["/a", "/b"], reset_sensors = "/c"', {"clear_costmap", "reset_sensors"}),
        ('relocalize = { initial_pose = "/initialpose" }, reset_controllers = []', {"relocalize"}),
        (f"play_audio = {SPEECH}", {"play_audio"}),
        ('collect = "/a", hand_over = "/b", dock = { action = "/dock", type = "x/Dock" }', {"deliver", "dock"}),
    ],
)
def test_a_skill_that_is_not_mapped_is_absent(courier, options, more):
    assert set(courier(options).skills) - BY_PERSON == NAVIGATING | more


@pytest.mark.parametrize(
    ("options", "navigation", "words"),
    [
        ("", "nav3", "options.navigation.*move_base_flex"),
        ('velocty = "/cmd_vel"', "nav2", "Did you mean `velocity`"),
        ('odometry = "/my odom"', "nav2", "options.odometry.*ROS name"),
        ('dock = { topic = "/dock" }', "nav2", r"options.dock\[1\].*`type`"),
        ('dock = { service = "/a", topic = "/b" }', "nav2", "one of `service`"),
        ('dock = { action = "/dock", type = "x/Dock" }', "move_base", "`dock`, use a service or a topic"),
        ('dock = { initial_pose = "/initialpose" }', "nav2", "is for `relocalize`"),
        ('play_audio = "/say"', "nav2", "{text}"),
        ('collect = "/a"', "nav2", "both `collect` and `hand_over`"),
        ('collect = { topic = "/a", type = "std_msgs/Empty" }, hand_over = "/b"', "nav2", "`parcel` topic"),
    ],
)
def test_a_mistake_names_its_key_and_remedy(courier, options, navigation, words):
    with pytest.raises(InputError, match=words):
        courier(options, navigation)


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("courier.test", "ws://courier.test:9090/"),
        (" WS://courier.test:9191/ ", "ws://courier.test:9191/"),
        ("wss://[::1]:443/bridge", "wss://[::1]:443/bridge"),
    ],
)
def test_an_address_may_leave_out_scheme_and_port(address, url):
    assert bridge_address(address).url == url


@pytest.mark.parametrize("address", ["http://courier.test:11311", "ws://", "ws://me:pw@courier.test", "ws://a/?key=1"])
def test_an_address_that_is_not_a_bridge_is_refused(courier, address):
    with pytest.raises(InputError, match="address"):
        courier("", address=address)


def test_a_mark_is_filled_at_any_depth_and_a_number_stays_one():
    args = {"doubles": [{"value": "{speed}", "name": "at {speed}"}], "on": True}
    assert filled(args, "{speed}", 0.5) == {"doubles": [{"value": 0.5, "name": "at 0.5"}], "on": True}


def test_the_kind_loads_without_the_library():
    check = "import sys, robots.kinds.delivery; assert 'websockets' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_manual_s_example_is_a_site(site_file):
    example = (Path(__file__).parents[4] / "docs/reference/drivers.md").read_text().split("```toml")[1].split("```")[0]
    site = load_site(site_file(append=example.replace("courier-1", "courier-9").replace("[5, 6]", "[5, 7]")))
    assert {"dock", "move", "relocalize"} <= site.robots["courier-9"].skills.keys()


def test_a_hand_over_may_outlast_its_usual_time_unless_its_call_says_otherwise(courier):
    options = courier('handling_s = 90, collect = { service = "/a", seconds = 5 }, hand_over = "/b"').options
    assert [call.seconds for call in options.handling(options.collect + options.hand_over)] == [5, 120]
