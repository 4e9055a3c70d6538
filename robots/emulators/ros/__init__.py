"""A delivery robot of either ROS version, behind a rosbridge that is as silent as the real one."""
