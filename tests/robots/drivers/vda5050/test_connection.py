"""The broker, its login and TLS, and proving that the vehicle hears us."""

import subprocess

import pytest

from robots.emulators.vda5050.mosquitto import make_certificates
from tests.support.vda5050 import START, at_rest, commands, north, orders, problem, rewrite, under_way

pytestmark = pytest.mark.full


def test_a_vehicle_that_speaks_every_30_s_stays_fresh_and_is_only_asked(rig):
    first_s = rig.state.at_s
    rig.until(lambda: rig.state.at_s > first_s + 2, within_s=20)
    assert not commands(rig.emulator) and not orders(rig.emulator)


def test_a_visualization_keeps_it_fresh_without_lengthening_its_list_of_actions(rig):
    rig.emulator.visualization_s, rig.emulator.loses = 0.1, lambda heard: True
    first_s = rig.state.at_s
    rig.until(lambda: rig.state.at_s > first_s + 1, within_s=20)


def test_another_prefix_key_and_version_are_spoken(vehicle, connect):
    rig = connect(vehicle(prefix="plant/agv/v2", instant_key="instantActions", version="2.1.0"))
    rig.do("follow", path=north(1), speed=2.0)
    assert {message["version"] for _, message in rig.emulator.heard} == {"2.1.0"}


def test_a_vehicle_that_talks_but_would_refuse_a_pause_is_not_connected(vehicle, connect):
    started = vehicle()
    started.emulator.vehicle.quirks.instant_key = "instantActions"
    rig = connect(started, wait=False)
    assert "could not be stopped" in problem(rig, 'try `instant_key = "instantActions"`')
    assert not rig.run("follow", path=north(1), speed=1.0).ok and not orders(rig.emulator)


def test_a_retained_state_is_not_taken_for_a_new_one(vehicle, connect):
    started = vehicle()
    first = connect(started)
    started.emulator.publish("state", started.emulator.full_state(), retain=True)
    started.emulator.cut()
    first.driver.close()
    rig = connect(started, wait=False)
    problem(rig, "no vehicle answers at uagv/v2/emulated/1")
    assert rig.state.at_s is None


def test_the_last_will_ends_the_move_also_for_a_late_subscriber_and_nothing_resumes(vehicle, connect):
    rig = connect(started := vehicle())
    future = under_way(rig)
    rig.emulator.drop_out()
    problem(rig, "lost its connection to the broker")
    assert rig.result(future).reason == "the link was lost"
    problem(connect(started, wait=False), "lost its connection to the broker")
    rig.emulator.restore()
    at_rest(rig)
    assert "cancelOrder" in commands(rig.emulator)
    assert len({order["orderId"] for order in orders(rig.emulator)}) == 1


def test_without_a_broker_it_drives_no_further_than_was_released(vehicle, connect):
    rig = connect(vehicle(released_m=2))
    body, future = rig.emulator.body, under_way(rig, cells=9, speed=1.0)
    rig.emulator.broker.stop()
    released = max(node["sequenceId"] for node in orders(rig.emulator)[-1]["nodes"] if node["released"]) // 2
    assert not rig.result(future).ok
    problem(rig, "cannot be reached")
    rig.until(lambda: body.travelled_m > released - 0.01 and not body.moving)
    rig.emulator.restore()
    at_rest(rig)
    assert rig.state.cell[0] >= START[0] - released - 1 > 1
    assert not rig.emulator.vehicle.state()["nodeStates"]


def test_no_order_is_retained_for_a_vehicle_that_comes_back(rig):
    rig.do("follow", path=north(1), speed=2.0)
    rig.emulator.drop_out()
    problem(rig, "lost its connection")
    rig.emulator.restore()
    at_rest(rig)
    assert len(orders(rig.emulator)) == 1


def test_a_second_client_does_not_push_the_station_off_the_broker(vehicle, connect):
    station = connect(started := vehicle())
    future = under_way(station, cells=2, speed=1.0)
    connect(started).driver.close()
    assert station.result(future).ok and not commands(station.emulator)


def test_an_oversized_state_is_refused_by_name(rig):
    rig.emulator.publish("state", rig.emulator.full_state() | {"information": "x" * 5 * 2**20})
    rig.until(lambda: any("limit of 4 MiB" in record.message for record in rig.driver.drain()))


def test_a_wrong_password_is_said_and_not_shown_or_tried_again(vehicle, connect, monkeypatch, capfd):
    started = vehicle()
    monkeypatch.setenv("EMULATED_PASSWORD", "not-the-right-one")
    rig = connect(started, wait=False)
    told = problem(rig, "refused the login")
    rig.pause(1.0)
    assert (started.emulator.folder / "mosquitto.log").read_text().count("not authorised") == 1
    assert "not-the-right-one" not in told + repr(rig.driver.drain())
    assert capfd.readouterr() == ("", "")


def test_no_login_is_refused(vehicle, connect):
    started = vehicle()
    rewrite(started, 'username = "EMULATED_USERNAME"\n', "")
    problem(connect(started, wait=False), "a password and no username")
    rewrite(started, 'password = "EMULATED_PASSWORD"\n', "")
    problem(connect(started, wait=False), "refused the login")


def test_tls_with_a_client_certificate_carries_an_order(vehicle, connect):
    rig = connect(vehicle(tls=True))
    rig.do("follow", path=north(1), speed=2.0)
    assert rig.emulator.body.cell == (9, 15)


def test_each_wrong_tls_setting_names_its_remedy(vehicle, connect, tmp_path, capfd):
    started = vehicle(tls=True)
    (other := tmp_path / "other").mkdir()
    make_certificates(other)
    good = started.site_file.read_text()
    ca, cert, key = (f'{name}_file = "{tmp_path / name}.pem"\n' for name in ("ca", "cert", "key"))

    def foreign(line):
        return line, line.replace(str(tmp_path), str(other))

    for changes, words in (
        ([foreign(ca)], "is not trusted"),
        ([(ca, "")], "is not trusted"),
        ([("127.0.0.1", "localhost"), ("emulated = true\n", "")], "Hostname mismatch"),
        ([foreign(cert), foreign(key)], "check the port, `tls` and `cert_file`"),
        ([(cert, ""), (key, "")], "check the port, `tls` and `cert_file`"),
        ([foreign(key)], "a matching pair"),
        ([("ca.pem", "openssl.cnf")], "must hold a PEM certificate"),
        ([(ca, ""), (cert, ""), (key, ""), ("tls = true\n", "")], "needs `tls = true`"),
    ):
        started.site_file.write_text(good)
        for change in changes:
            rewrite(started, *change)
        problem(rig := connect(started, wait=False), words)
        rig.driver.close()
    assert not started.emulator.heard
    assert capfd.readouterr() == ("", "")


def test_tls_never_falls_back_to_a_plain_broker(vehicle, connect):
    started = vehicle()
    rewrite(started, 'map_id = "floor"\n', 'map_id = "floor"\ntls = true\n')
    problem(connect(started, wait=False), "TLS failed")
    assert not started.emulator.heard


def test_an_encrypted_key_takes_its_password_from_the_environment(vehicle, connect, tmp_path, monkeypatch):
    started = vehicle(tls=True)
    lock = ["openssl", "pkey", "-in", "key.pem", "-out", "locked.pem", "-aes128", "-passout", "pass:kept-for-tests"]
    subprocess.run(lock, cwd=tmp_path, check=True)
    rewrite(started, "key.pem", "locked.pem")
    problem(connect(started, wait=False), "needs `key_password`")
    monkeypatch.setenv("KEY_PASSWORD", "kept-for-tests")
    rewrite(started, 'username = "', 'key_password = "KEY_PASSWORD"\nusername = "')
    assert connect(started).state.cell == START
