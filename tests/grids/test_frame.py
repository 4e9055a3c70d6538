from dataclasses import astuple

from pytest import approx

from grids.frame import Frame, OdometryFrame, Pose


def test_cells_and_metres_map_both_ways():
    frame = Frame(rows=4, cell_m=0.5, origin=Pose(10, 20, 90))
    assert frame.to_metres((3, 0)) == approx((9.75, 20.25))
    assert frame.to_metres((0, 2)) == approx((8.25, 21.25))
    assert frame.to_cell((8.3, 21.4)) == (0, 2)
    position, heading_deg = frame.from_pose(frame.to_pose((1.5, 2), 270))
    assert (*position, heading_deg) == approx((1.5, 2, 270))


def test_a_cell_is_seen_from_where_the_robot_really_is():
    frame = Frame(rows=7, cell_m=0.57)
    assert frame.seen_from(frame.to_pose((3, 0), 90), (1, 1)) == approx((1.14, -0.57))
    assert frame.seen_from(frame.to_pose((3, 0.5), 90), (1, 1)) == approx((1.14, -0.285))


def test_a_fix_takes_the_drift_out_of_odometry():
    odometry = OdometryFrame.anchored(reported=Pose(5, 5, 0), actual=Pose(1, 2, 90))
    reported, actual = Pose(7, 5, 0), Pose(1.4, 4, 80)
    assert astuple(odometry.to_world(reported)) == approx((1, 4, 90))
    assert odometry.drift_m(reported, actual) == approx(0.4)
    assert odometry.corrected(reported, actual, trust=0.25).drift_m(reported, actual) == approx(0.3)
    assert astuple(odometry.corrected(reported, actual).from_world(actual)) == approx((7, 5, 0))
