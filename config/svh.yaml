# The SCHUNK SVH hand, with dex-urdf's link names. Give your own copy of its URDF.
vector_scale: 1.2
namings:
  - prefixes: {right: [""]}
    palm: right_hand_e1
    fingers:
      thumb: {end: right_hand_c, tip: thtip}
      index: {end: right_hand_t, tip: right_hand_t_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      middle: {end: right_hand_s, tip: right_hand_s_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      ring: {end: right_hand_r, tip: right_hand_r_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      little: {end: right_hand_q, tip: right_hand_q_tip, tip_offset: [0.0215, -0.0005, 0.0]}
  - prefixes: {left: [""]}
    palm: left_hand_e1
    fingers:
      thumb: {end: left_hand_c, tip: thtip}
      index: {end: left_hand_t, tip: left_hand_t_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      middle: {end: left_hand_s, tip: left_hand_s_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      ring: {end: left_hand_r, tip: left_hand_r_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      little: {end: left_hand_q, tip: left_hand_q_tip, tip_offset: [0.0215, -0.0005, 0.0]}
drivers:  # SCHUNK's schunk_svh_ros_driver, which drops a whole command if one joint is outside its range.
  right:
    interface: trajectory
    controller: right_hand
    joints:
      - {joint: right_hand_Thumb_Flexion, name: Right_Hand_Thumb_Flexion, lower: 0, upper: 0.97}
      - {joint: right_hand_Thumb_Opposition, name: Right_Hand_Thumb_Opposition, lower: 0, upper: 0.99}
      - {joint: right_hand_Index_Finger_Distal, name: Right_Hand_Index_Finger_Distal, lower: 0, upper: 1.33}
      - {joint: right_hand_Index_Finger_Proximal, name: Right_Hand_Index_Finger_Proximal, lower: 0, upper: 0.8}
      - {joint: right_hand_Middle_Finger_Distal, name: Right_Hand_Middle_Finger_Distal, lower: 0, upper: 1.33}
      - {joint: right_hand_Middle_Finger_Proximal, name: Right_Hand_Middle_Finger_Proximal, lower: 0, upper: 0.8}
      - {joint: right_hand_Ring_Finger, name: Right_Hand_Ring_Finger, lower: 0, upper: 0.98}
      - {joint: right_hand_Pinky, name: Right_Hand_Pinky, lower: 0, upper: 0.98}
      - {joint: right_hand_Finger_Spread, name: Right_Hand_Finger_Spread, lower: 0, upper: 0.58}
  left:  # The thumb's flexion and the spread are negative in dex-urdf's model, and positive in SCHUNK's.
    interface: trajectory
    controller: left_hand
    joints:
      - {joint: left_hand_Thumb_Flexion, name: Left_Hand_Thumb_Flexion, scale: auto, lower: 0, upper: 0.97}
      - {joint: left_hand_Thumb_Opposition, name: Left_Hand_Thumb_Opposition, lower: 0, upper: 0.99}
      - {joint: left_hand_Index_Finger_Distal, name: Left_Hand_Index_Finger_Distal, lower: 0, upper: 1.33}
      - {joint: left_hand_Index_Finger_Proximal, name: Left_Hand_Index_Finger_Proximal, lower: 0, upper: 0.8}
      - {joint: left_hand_Middle_Finger_Distal, name: Left_Hand_Middle_Finger_Distal, lower: 0, upper: 1.33}
      - {joint: left_hand_Middle_Finger_Proximal, name: Left_Hand_Middle_Finger_Proximal, lower: 0, upper: 0.8}
      - {joint: left_hand_Ring_Finger, name: Left_Hand_Ring_Finger, lower: 0, upper: 0.98}
      - {joint: left_hand_Pinky, name: Left_Hand_Pinky, lower: 0, upper: 0.98}
      - {joint: left_hand_Finger_Spread, name: Left_Hand_Finger_Spread, scale: auto, lower: 0, upper: 0.58}
