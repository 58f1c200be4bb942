# The Wonik Robotics Allegro hand, with dex-urdf's link names. Give your own copy of its URDF.
vector_scale: 1.6
motor: {torque_nm: 0.7, speed_rad_per_s: 3.14}  # The maker's torque. The URDF's effort is far beyond the real motors'.
namings:
  - prefixes: {right: [""]}
    palm: wrist
    fingers:
      thumb: {end: link_15.0, tip: link_15.0_tip}
      index: {end: link_3.0, tip: link_3.0_tip}
      middle: {end: link_7.0, tip: link_7.0_tip}
      ring: {end: link_11.0, tip: link_11.0_tip}
  - prefixes: {left: [""]}
    palm: wrist
    fingers:
      thumb: {end: link_15.0, tip: link_15.0_tip}
      index: {end: link_11.0, tip: link_11.0_tip}
      middle: {end: link_7.0, tip: link_7.0_tip}
      ring: {end: link_3.0, tip: link_3.0_tip}
drivers:  # Wonik's allegro_hand_ros2, for the V4.
  right:
    interface: forward_position
    controller: allegro_hand_position_controller
    joints:
      - {joint: joint_12.0, name: ah_joint00}
      - {joint: joint_13.0, name: ah_joint01}
      - {joint: joint_14.0, name: ah_joint02}
      - {joint: joint_15.0, name: ah_joint03}
      - {joint: joint_0.0, name: ah_joint10}
      - {joint: joint_1.0, name: ah_joint11}
      - {joint: joint_2.0, name: ah_joint12}
      - {joint: joint_3.0, name: ah_joint13}
      - {joint: joint_4.0, name: ah_joint20}
      - {joint: joint_5.0, name: ah_joint21}
      - {joint: joint_6.0, name: ah_joint22}
      - {joint: joint_7.0, name: ah_joint23}
      - {joint: joint_8.0, name: ah_joint30}
      - {joint: joint_9.0, name: ah_joint31}
      - {joint: joint_10.0, name: ah_joint32}
      - {joint: joint_11.0, name: ah_joint33}
  left:
    interface: forward_position
    controller: allegro_hand_position_controller
    joints:
      - {joint: joint_12.0, name: ah_joint00}
      - {joint: joint_13.0, name: ah_joint01}
      - {joint: joint_14.0, name: ah_joint02}
      - {joint: joint_15.0, name: ah_joint03}
      - {joint: joint_8.0, name: ah_joint10}
      - {joint: joint_9.0, name: ah_joint11}
      - {joint: joint_10.0, name: ah_joint12}
      - {joint: joint_11.0, name: ah_joint13}
      - {joint: joint_4.0, name: ah_joint20}
      - {joint: joint_5.0, name: ah_joint21}
      - {joint: joint_6.0, name: ah_joint22}
      - {joint: joint_7.0, name: ah_joint23}
      - {joint: joint_0.0, name: ah_joint30}
      - {joint: joint_1.0, name: ah_joint31}
      - {joint: joint_2.0, name: ah_joint32}
      - {joint: joint_3.0, name: ah_joint33}
