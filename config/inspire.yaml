# The Inspire RH56 hand. docs/robots.md explains each key.
urdf:
  left: ../urdf/inspire_left.urdf
  right: ../urdf/inspire_right.urdf
vector_scale: 1.15
# From the RH56DFX's stated fingertip forces and speeds. The thumb's motors are stronger and slower.
motor: {torque_nm: 1.25, speed_rad_per_s: 4.5}
namings:
  # Our own models, dex-urdf's, and Unitree's xr and DFQ.
  - prefixes: {left: ["", L_], right: ["", R_]}
    palm: hand_base_link
    fingers:
      thumb: {end: thumb_distal, tip: thumb_tip}
      index: {end: index_intermediate, tip: index_tip}
      middle: {end: middle_intermediate, tip: middle_tip}
      ring: {end: ring_intermediate, tip: ring_tip}
      little: {end: pinky_intermediate, tip: pinky_tip}
    motors:
      thumb_proximal_yaw_joint: {torque_nm: 2.8, speed_rad_per_s: 1.9}
      thumb_proximal_pitch_joint: {torque_nm: 2.8, speed_rad_per_s: 1.2}
  # Unitree's FTP, whose last touch sensors mark the tips.
  - prefixes: {left: [left_], right: [right_]}
    palm: base_link
    fingers:
      thumb: {end: thumb_4, tip: thumb_force_sensor_4}
      index: {end: index_2, tip: index_force_sensor_3}
      middle: {end: middle_2, tip: middle_force_sensor_3}
      ring: {end: ring_2, tip: ring_force_sensor_3}
      little: {end: little_2, tip: little_force_sensor_3}
    motors:
      thumb_1_joint: {torque_nm: 2.8, speed_rad_per_s: 1.9}
      thumb_2_joint: {torque_nm: 2.8, speed_rad_per_s: 1.2}
