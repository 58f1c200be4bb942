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
