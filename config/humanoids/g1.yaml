# Unitree's G1 with 29 joints, with or without Inspire hands. docs/humanoids.md explains each key.
mapping:
  Pelvis: {link: pelvis, offset: [0.02, 0, -0.02]}
  L_Hip: left_hip_pitch_link
  L_Knee: {link: left_knee_link, offset: [0, -0.01, 0]}
  L_Ankle: left_ankle_roll_link
  L_Shoulder: left_shoulder_roll_link
  L_Elbow: left_elbow_link
  L_Wrist: left_wrist_yaw_link
  R_Hip: right_hip_pitch_link
  R_Knee: {link: right_knee_link, offset: [0, 0.01, 0]}
  R_Ankle: right_ankle_roll_link
  R_Shoulder: right_shoulder_roll_link
  R_Elbow: right_elbow_link
  R_Wrist: right_wrist_yaw_link
rotation_map:  # With its joints at zero, its feet are apart and its forearms point forward.
  L_Hip: [0, 0, 0.05]
  R_Hip: [0, 0, -0.05]
  L_Shoulder: [0, -0.2, -1.57]
  R_Shoulder: [0, 0.2, 1.57]
  L_Elbow: [0, -1.28, 0]
  R_Elbow: [0, 1.28, 0]
t_pose:
  left_hip_roll_joint: -0.05
  left_shoulder_roll_joint: 1.57
  left_shoulder_pitch_joint: 0.57
  left_elbow_joint: 1.44
  right_hip_roll_joint: 0.05
  right_shoulder_roll_joint: -1.57
  right_shoulder_pitch_joint: 0.57
  right_elbow_joint: 1.44
hands: inspire
shapes:
  pelvis: [{start: [0, -0.03, -0.07], end: [0, 0.03, -0.07], radius: 0.07}]
  torso_link:
    - {start: [0.005, -0.03, 0.08], end: [0.005, -0.03, 0.23], radius: 0.07}
    - {start: [0.005, 0.03, 0.08], end: [0.005, 0.03, 0.23], radius: 0.07}
    - {start: [0.01, 0, 0.37], end: [0.01, 0, 0.42], radius: 0.06}
  left_hip_yaw_link: [{start: [-0.04, 0, 0.08], end: [-0.07, 0, -0.16], radius: 0.05}]
  left_knee_link: [{start: [0, 0, 0], end: [0, 0, -0.27], radius: 0.04}]
  left_ankle_roll_link:
    - {start: [-0.05, 0.025, -0.025], end: [0.12, 0.025, -0.025], radius: 0.01}
    - {start: [-0.05, -0.025, -0.025], end: [0.12, -0.025, -0.025], radius: 0.01}
  left_shoulder_yaw_link: [{start: [0, 0, 0.07], end: [0.01, 0, -0.08], radius: 0.032}]
  left_elbow_link: [{start: [0, 0, 0], end: [0.15, 0, -0.01], radius: 0.03}]
  left_wrist_yaw_link: [{start: [0, 0, 0], end: [0.11, 0, 0], radius: 0.025}]
  right_hip_yaw_link: [{start: [-0.04, 0, 0.08], end: [-0.07, 0, -0.16], radius: 0.05}]
  right_knee_link: [{start: [0, 0, 0], end: [0, 0, -0.27], radius: 0.04}]
  right_ankle_roll_link:
    - {start: [-0.05, 0.025, -0.025], end: [0.12, 0.025, -0.025], radius: 0.01}
    - {start: [-0.05, -0.025, -0.025], end: [0.12, -0.025, -0.025], radius: 0.01}
  right_shoulder_yaw_link: [{start: [0, 0, 0.07], end: [0.01, 0, -0.08], radius: 0.032}]
  right_elbow_link: [{start: [0, 0, 0], end: [0.15, 0, -0.01], radius: 0.03}]
  right_wrist_yaw_link: [{start: [0, 0, 0], end: [0.11, 0, 0], radius: 0.025}]
keep_apart:
  - - [torso_link, pelvis]
    - [left_shoulder_yaw_link, left_elbow_link, left_wrist_yaw_link, right_shoulder_yaw_link, right_elbow_link, right_wrist_yaw_link]
  - [[left_knee_link, left_ankle_roll_link], [right_knee_link, right_ankle_roll_link]]
