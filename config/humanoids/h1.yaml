# Unitree's H1, with or without Inspire hands. It has no wrist, so that is a marker on its forearm.
mapping:
  Pelvis: {link: pelvis, offset: [0.04, 0, -0.06]}
  L_Hip: left_hip_roll_link
  L_Knee: {link: left_knee_link, offset: [0, -0.04, 0]}
  L_Ankle: left_ankle_link
  L_Shoulder: left_shoulder_roll_link
  L_Elbow: left_elbow_link
  L_Wrist: {link: left_elbow_link, offset: [0.26, 0, -0.02]}
  R_Hip: right_hip_roll_link
  R_Knee: {link: right_knee_link, offset: [0, 0.04, 0]}
  R_Ankle: right_ankle_link
  R_Shoulder: right_shoulder_roll_link
  R_Elbow: right_elbow_link
  R_Wrist: {link: right_elbow_link, offset: [0.26, 0, -0.02]}
rotation_map:  # With its joints at zero, its feet are apart and its forearms point forward.
  L_Hip: [-0.03, 0, 0.12]
  R_Hip: [-0.03, 0, -0.12]
  L_Shoulder: [0, -0.16, -1.57]
  R_Shoulder: [0, 0.16, 1.57]
  L_Elbow: [0, -1.35, 0]
  R_Elbow: [0, 1.35, 0]
t_pose:
  left_hip_roll_joint: -0.12
  left_hip_pitch_joint: 0.03
  left_shoulder_roll_joint: 1.57
  left_shoulder_pitch_joint: 0.33
  left_elbow_joint: 1.37
  right_hip_roll_joint: 0.12
  right_hip_pitch_joint: 0.03
  right_shoulder_roll_joint: -1.57
  right_shoulder_pitch_joint: 0.33
  right_elbow_joint: 1.37
hands: inspire
shapes:
  pelvis: [{start: [0, -0.06, -0.08], end: [0, 0.06, -0.08], radius: 0.07}]
  torso_link:
    - {start: [0, -0.04, 0.14], end: [0, -0.04, 0.4], radius: 0.08}
    - {start: [0, 0.04, 0.14], end: [0, 0.04, 0.4], radius: 0.08}
    - {start: [0.03, 0, 0.58], end: [0.03, 0, 0.67], radius: 0.07}
  left_hip_pitch_link: [{start: [0, 0, 0], end: [0, 0, -0.38], radius: 0.055}]
  left_knee_link: [{start: [0, 0, 0], end: [0, 0, -0.37], radius: 0.04}]
  left_ankle_link: [{start: [-0.078, 0, -0.05], end: [0.178, 0, -0.05], radius: 0.012}]
  left_shoulder_yaw_link: [{start: [0, 0, 0.1], end: [0.015, 0, -0.19], radius: 0.04}]
  left_elbow_link: [{start: [0, 0, 0], end: [0.27, 0, -0.02], radius: 0.03}]
  right_hip_pitch_link: [{start: [0, 0, 0], end: [0, 0, -0.38], radius: 0.055}]
  right_knee_link: [{start: [0, 0, 0], end: [0, 0, -0.37], radius: 0.04}]
  right_ankle_link: [{start: [-0.078, 0, -0.05], end: [0.178, 0, -0.05], radius: 0.012}]
  right_shoulder_yaw_link: [{start: [0, 0, 0.1], end: [0.015, 0, -0.19], radius: 0.04}]
  right_elbow_link: [{start: [0, 0, 0], end: [0.27, 0, -0.02], radius: 0.03}]
keep_apart:
  - [[torso_link, pelvis], [left_shoulder_yaw_link, left_elbow_link, right_shoulder_yaw_link, right_elbow_link]]
  - [[left_knee_link, left_ankle_link], [right_knee_link, right_ankle_link]]
