# Every node's parameters, by program. The launch files read this, since they cannot import the nodes.
# It is written by tools/write_parameters.py, and editing it changes no node's default.
# A parameter without a default must be given. One that is per_side may also be given as left_NAME or right_NAME.
hand_retarget_node:
  frame:
    schema: HandParameters
    type: string
    default: world
    description: The root link's parent, if the input names none.
  publish_tf:
    schema: HandParameters
    type: boolean
    default: true
    description: Publish the links' TF and the description.
  restamp_tf:
    schema: HandParameters
    type: boolean
    default: true
    description: Stamp TF by the ROS clock if the input has a clock of its own.
  side:
    schema: HandParameters
    type: string
    default: right
    description: left or right.
    choices:
    - left
    - right
  robot:
    schema: HandParameters
    type: string
    default: inspire
    description: A shipped profile's name, or a profile's path.
  urdf:
    schema: HandParameters
    type: string
    default: ''
    description: A URDF to use in place of the profile's own.
  mode:
    schema: HandParameters
    type: string
    default: teleop
    description: teleop, grasp or vector.
  device:
    schema: HandParameters
    type: string
    default: cpu
    description: 'Where the solver runs: cpu, cuda or auto.'
  solver:
    schema: HandParameters
    type: string
    default: compiled
    description: compiled, or torch for a loss of your own.
  calibration:
    schema: HandParameters
    type: string
    default: ''
    description: An operator's profile, from `hand-retarget calibrate`.
  object_mesh:
    schema: HandParameters
    type: string
    default: ''
    description: The object's mesh, for grasp mode.
  table:
    schema: HandParameters
    type: string or array
    default: ''
    description: 'For grasp mode: a, b, c, d, where ax + by + cz >= d is above.'
  join_frames:
    schema: HandParameters
    type: boolean
    default: false
    description: For RViz, join the poses' frame to `frame` if TF does not.
  publish_wrist_tf:
    schema: HandParameters
    type: boolean
    default: null
    description: Publish the wrist's TF; as publish_tf if unset.
  publish_wrist:
    schema: HandParameters
    type: boolean
    default: false
    description: Publish the operator's wrist, for an arm node.
  idle_joint_states:
    schema: HandParameters
    type: boolean
    default: false
    description: Publish the open hand's joints until a pose arrives.
  smoothing_s:
    schema: Settings
    type: number
    default: 0.2
    description: The filter's time constant while a joint is still; 0 turns it off.
  smoothing_speed_per_s:
    schema: Settings
    type: number
    default: 0.13
    description: The speed, in full travels a second, that halves that constant.
  noise_gain_per_s:
    schema: Settings
    type: number
    default: 10.0
    description: How much the tracker's measured noise adds to that speed.
  speed_window_s:
    schema: Settings
    type: number
    default: 0.08
    description: The time constant with which that speed is measured.
  open_curl_deg:
    schema: Settings
    type: number
    default: 10.0
    description: A finger's three bends, summed, at which the robot's is open.
  closed_curl_deg:
    schema: Settings
    type: number
    default: 205.0
    description: The same sum at which the robot's finger is fully closed.
  pinch_closed_m:
    schema: Settings
    type: number
    default: 0.034
    description: The gap between thumb and fingertip at which the robot's touch.
  pinch_open_m:
    schema: Settings
    type: number
    default: 0.065
    description: The gap at which the robot starts to shape a pinch.
  learn_pinch:
    schema: Settings
    type: boolean
    default: true
    description: Learn both gaps from the operator. It is off if you give either, unless you say so.
  timeout_s:
    schema: Settings
    type: number
    default: 0.25
    description: A longer wait between frames counts as lost tracking.
  recovery_s:
    schema: Settings
    type: number
    default: 0.5
    description: The time to cross a joint's full travel when tracking returns.
  torch_loss:
    schema: TorchSettings
    type: string
    default: ''
    description: A loss to add, as FILE.py:FUNCTION or MODULE:FUNCTION.
  torch_learning_rate:
    schema: TorchSettings
    type: number
    default: 0.001
    description: Adam's learning rate.
  torch_first_steps:
    schema: TorchSettings
    type: integer
    default: 1000
    description: Steps on the first frame.
  torch_steps:
    schema: TorchSettings
    type: integer
    default: 100
    description: Steps on each later frame.
  torch_budget_s:
    schema: TorchSettings
    type: number
    default: null
    description: The most time for a later frame.
  units:
    schema: Source
    type: string
    default: m
    description: The unit of keypoints.
    choices:
    - m
    - cm
    - mm
  axes:
    schema: Source
    type: string
    default: ros
    description: 'ros: x forward, z up. optical: x right, y down. y_up: x right, y up. y_forward: x right, z up.'
    choices:
    - ros
    - optical
    - y_up
    - y_forward
  left_handed:
    schema: Source
    type: boolean
    default: false
    description: The keypoints' axes are left-handed, as in Unity.
  mirrored:
    schema: Source
    type: boolean
    default: false
    description: The keypoints come from a mirrored image, as of a selfie.
  image_aspect:
    schema: Source
    type: number
    default: null
    description: 'For image landmarks: the picture''s width over its height.'
  check_anatomy:
    schema: Source
    type: boolean
    default: true
    description: Refuse a recording whose points are not built like a hand.
  rate_hz:
    schema: Source
    type: number
    default: null
    description: The frame rate of files that hold no times.
  time_units:
    schema: Source
    type: string
    default: s
    description: The unit of a file's times.
    choices:
    - s
    - ms
    - us
    - ns
  topic:
    schema: Source
    type: string
    default: ''
    description: Which topic of a bag holds the poses, if that is not plain.
  preset:
    schema: Source
    type: string
    default: absolute
    description: The tool that made the MANO or SMPL+H poses. It sets the next three.
    choices:
    - absolute
    - dexycb
    - smplx
    - manopth
    - hamer
    - wilor
    - hot3d
  mean_pose:
    schema: Source
    type: string
    default: null
    description: Add the model's mean pose to PCA only, always (to axis-angle too), or never.
    choices:
    - pca
    - always
    - never
  fix_left_shape:
    schema: Source
    type: boolean
    default: null
    description: Correct the x sign of MANO_LEFT's shape space.
  fingertips:
    schema: Source
    type: string
    default: null
    description: Whose vertices are MANO's fingertips.
    choices:
    - smplx
    - manopth
  mano_dir:
    schema: Source
    type: string
    default: ''
    description: The folder of MANO's files; else $HAND_RETARGET_MANO_DIR.
  smplh_model:
    schema: Source
    type: string
    default: ''
    description: An SMPL+H file or folder; else $HAND_RETARGET_SMPLH_MODEL.
  dmpl_model:
    schema: Source
    type: string
    default: ''
    description: A DMPL file or folder; else $HAND_RETARGET_DMPL_MODEL.
  gender:
    schema: Source
    type: string
    default: neutral
    description: Which model of such a folder to take, where the input names none.
    choices:
    - neutral
    - male
    - female
hand_gesture_node:
  rate_hz:
    schema: GestureParameters
    type: number
    default: 60.0
    description: Frames a second.
  frame:
    schema: GestureParameters
    type: string
    default: world
    description: The messages' frame.
  picks_up:
    schema: GestureParameters
    type: boolean
    default: false
    description: Do the simulated scene's task, in place of the gestures.
  side:
    schema: RobotParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  robot:
    schema: RobotParameters
    type: string
    default: inspire
    description: A shipped profile's name, or a profile's path.
  arm:
    schema: RobotParameters
    type: string
    default: ''
    description: The profile of the arms that carry the hands, if any do.
  arm_urdf:
    schema: RobotParameters
    type: string
    default: ''
    description: A URDF to use in place of that profile's own.
  urdf:
    schema: HandUrdf
    type: string
    default: ''
    description: The hand's URDF, if not the profile's own.
    per_side: true
hand_viewer_node:
  side:
    schema: ViewerParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  robot:
    schema: ViewerParameters
    type: string
    default: inspire
    description: The profile of the nodes that move the robot.
  urdf:
    schema: ViewerParameters
    type: string
    default: ''
    description: Their URDF.
  left_urdf:
    schema: ViewerParameters
    type: string
    default: ''
    description: The left hand node's URDF.
  right_urdf:
    schema: ViewerParameters
    type: string
    default: ''
    description: The right hand node's URDF.
  physics:
    schema: ViewerParameters
    type: boolean
    default: false
    description: Show the world of the hardware physics.
  browser_port:
    schema: ViewerParameters
    type: integer
    default: 8080
    description: The port on loopback; 0 takes any free one.
  duration_s:
    schema: ViewerParameters
    type: number
    default: null
    description: Stop after this long of tracked frames.
hand_recorder_node:
  side:
    schema: RecorderParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  record:
    schema: RecorderParameters
    type: string
    description: The bag's folder, which must be new or empty.
hand_replay_node:
  bag:
    schema: ReplayParameters
    type: string
    description: A bag's folder or storage file, a demonstration, or an .npz file.
  side:
    schema: ReplayParameters
    type: string
    default: null
    description: The hand to take from an .npz file that does not say.
    choices:
    - left
    - right
  rate:
    schema: ReplayParameters
    type: number
    default: 1.0
    description: The speed, over the recording's.
  loop:
    schema: ReplayParameters
    type: boolean
    default: false
    description: Start again at the end.
  paused:
    schema: ReplayParameters
    type: boolean
    default: false
    description: Start paused.
  retarget:
    schema: ReplayParameters
    type: boolean
    default: false
    description: Play only the inputs, once a hand node listens to them.
  robot:
    schema: ReplayParameters
    type: string
    default: inspire
    description: The profile to draw, if the bag lacks the description or TF.
  urdf:
    schema: ReplayParameters
    type: string
    default: ''
    description: Its URDF, if not the profile's own.
  frame:
    schema: ReplayParameters
    type: string
    default: world
    description: The frame to draw in, if the bag names none.
  join_frames:
    schema: ReplayParameters
    type: boolean
    default: false
    description: For RViz, join the bag's frame to `frame` if TF does not.
  beside_driver:
    schema: ReplayParameters
    type: boolean
    default: false
    description: Keep off a driver's topics, even before one is seen.
  units:
    schema: Source
    type: string
    default: m
    description: The unit of keypoints.
    choices:
    - m
    - cm
    - mm
  axes:
    schema: Source
    type: string
    default: ros
    description: 'ros: x forward, z up. optical: x right, y down. y_up: x right, y up. y_forward: x right, z up.'
    choices:
    - ros
    - optical
    - y_up
    - y_forward
  left_handed:
    schema: Source
    type: boolean
    default: false
    description: The keypoints' axes are left-handed, as in Unity.
  mirrored:
    schema: Source
    type: boolean
    default: false
    description: The keypoints come from a mirrored image, as of a selfie.
  image_aspect:
    schema: Source
    type: number
    default: null
    description: 'For image landmarks: the picture''s width over its height.'
  check_anatomy:
    schema: Source
    type: boolean
    default: true
    description: Refuse a recording whose points are not built like a hand.
  rate_hz:
    schema: Source
    type: number
    default: null
    description: The frame rate of files that hold no times.
  time_units:
    schema: Source
    type: string
    default: s
    description: The unit of a file's times.
    choices:
    - s
    - ms
    - us
    - ns
  topic:
    schema: Source
    type: string
    default: ''
    description: Which topic of a bag holds the poses, if that is not plain.
  preset:
    schema: Source
    type: string
    default: absolute
    description: The tool that made the MANO or SMPL+H poses. It sets the next three.
    choices:
    - absolute
    - dexycb
    - smplx
    - manopth
    - hamer
    - wilor
    - hot3d
  mean_pose:
    schema: Source
    type: string
    default: null
    description: Add the model's mean pose to PCA only, always (to axis-angle too), or never.
    choices:
    - pca
    - always
    - never
  fix_left_shape:
    schema: Source
    type: boolean
    default: null
    description: Correct the x sign of MANO_LEFT's shape space.
  fingertips:
    schema: Source
    type: string
    default: null
    description: Whose vertices are MANO's fingertips.
    choices:
    - smplx
    - manopth
  mano_dir:
    schema: Source
    type: string
    default: ''
    description: The folder of MANO's files; else $HAND_RETARGET_MANO_DIR.
  smplh_model:
    schema: Source
    type: string
    default: ''
    description: An SMPL+H file or folder; else $HAND_RETARGET_SMPLH_MODEL.
  dmpl_model:
    schema: Source
    type: string
    default: ''
    description: A DMPL file or folder; else $HAND_RETARGET_DMPL_MODEL.
  gender:
    schema: Source
    type: string
    default: neutral
    description: Which model of such a folder to take, where the input names none.
    choices:
    - neutral
    - male
    - female
hand_audit_node:
  side:
    schema: AuditParameters
    type: string
    default: right
    description: left or right.
    choices:
    - left
    - right
  robot:
    schema: AuditParameters
    type: string
    default: inspire
    description: A shipped profile's name, or a profile's path.
  urdf:
    schema: AuditParameters
    type: string
    default: ''
    description: A URDF to use in place of the published description.
  mode:
    schema: AuditParameters
    type: string
    default: teleop
    description: The retargeter's.
  object_mesh:
    schema: AuditParameters
    type: string
    default: ''
    description: The object's mesh, in place of the published one.
  table:
    schema: AuditParameters
    type: string or array
    default: ''
    description: a, b, c, d, where ax + by + cz >= d is above.
  thresholds:
    schema: AuditParameters
    type: string
    default: ''
    description: A file of thresholds, in place of the shipped ones.
  audit:
    schema: AuditParameters
    type: string
    default: ''
    description: A folder for each episode's bag and reports; none if empty.
  window_s:
    schema: AuditParameters
    type: number
    default: 10.0
    description: How far back the live verdict looks.
  period_s:
    schema: AuditParameters
    type: number
    default: 3.0
    description: The least time between two live verdicts.
  units:
    schema: Source
    type: string
    default: m
    description: The unit of keypoints.
    choices:
    - m
    - cm
    - mm
  axes:
    schema: Source
    type: string
    default: ros
    description: 'ros: x forward, z up. optical: x right, y down. y_up: x right, y up. y_forward: x right, z up.'
    choices:
    - ros
    - optical
    - y_up
    - y_forward
  left_handed:
    schema: Source
    type: boolean
    default: false
    description: The keypoints' axes are left-handed, as in Unity.
  mirrored:
    schema: Source
    type: boolean
    default: false
    description: The keypoints come from a mirrored image, as of a selfie.
  image_aspect:
    schema: Source
    type: number
    default: null
    description: 'For image landmarks: the picture''s width over its height.'
  check_anatomy:
    schema: Source
    type: boolean
    default: true
    description: Refuse a recording whose points are not built like a hand.
  rate_hz:
    schema: Source
    type: number
    default: null
    description: The frame rate of files that hold no times.
  time_units:
    schema: Source
    type: string
    default: s
    description: The unit of a file's times.
    choices:
    - s
    - ms
    - us
    - ns
  topic:
    schema: Source
    type: string
    default: ''
    description: Which topic of a bag holds the poses, if that is not plain.
  preset:
    schema: Source
    type: string
    default: absolute
    description: The tool that made the MANO or SMPL+H poses. It sets the next three.
    choices:
    - absolute
    - dexycb
    - smplx
    - manopth
    - hamer
    - wilor
    - hot3d
  mean_pose:
    schema: Source
    type: string
    default: null
    description: Add the model's mean pose to PCA only, always (to axis-angle too), or never.
    choices:
    - pca
    - always
    - never
  fix_left_shape:
    schema: Source
    type: boolean
    default: null
    description: Correct the x sign of MANO_LEFT's shape space.
  fingertips:
    schema: Source
    type: string
    default: null
    description: Whose vertices are MANO's fingertips.
    choices:
    - smplx
    - manopth
  mano_dir:
    schema: Source
    type: string
    default: ''
    description: The folder of MANO's files; else $HAND_RETARGET_MANO_DIR.
  smplh_model:
    schema: Source
    type: string
    default: ''
    description: An SMPL+H file or folder; else $HAND_RETARGET_SMPLH_MODEL.
  dmpl_model:
    schema: Source
    type: string
    default: ''
    description: A DMPL file or folder; else $HAND_RETARGET_DMPL_MODEL.
  gender:
    schema: Source
    type: string
    default: neutral
    description: Which model of such a folder to take, where the input names none.
    choices:
    - neutral
    - male
    - female
body_retarget_node:
  frame:
    schema: BodyParameters
    type: string
    default: world
    description: The root link's parent, if the input names none.
  publish_tf:
    schema: BodyParameters
    type: boolean
    default: true
    description: Publish the links' TF and the description.
  restamp_tf:
    schema: BodyParameters
    type: boolean
    default: true
    description: Stamp TF by the ROS clock if the input has a clock of its own.
  robot:
    schema: BodyParameters
    type: string
    default: auto
    description: g1, h1, a profile's path, or auto for the one that fits the URDF.
  urdf:
    schema: BodyParameters
    type: string
    default: ''
    description: The humanoid's URDF.
  fit:
    schema: BodyParameters
    type: string
    default: ''
    description: A file from `hand-retarget fit-body`; the built-in skeleton's if empty.
  device:
    schema: BodyParameters
    type: string
    default: cpu
    description: 'Where the solver runs: cpu, cuda or auto.'
  floating_base:
    schema: BodySettings
    type: boolean
    default: true
    description: If false, the pelvis stays upright at the origin.
  upper_body:
    schema: BodySettings
    type: boolean
    default: false
    description: Move only the waist, arms and hands, on a fixed base.
  standing_ankle_m:
    schema: BodySettings
    type: number
    default: null
    description: The human ankle's z when it stands on the floor; estimated if unset.
  joint_speed_rad_per_s:
    schema: BodySettings
    type: number
    default: null
    description: No joint of the body moves faster, even if its URDF lets it.
  smoothing_s:
    schema: Settings
    type: number
    default: 0.2
    description: The filter's time constant while a joint is still; 0 turns it off.
  smoothing_speed_per_s:
    schema: Settings
    type: number
    default: 0.13
    description: The speed, in full travels a second, that halves that constant.
  noise_gain_per_s:
    schema: Settings
    type: number
    default: 10.0
    description: How much the tracker's measured noise adds to that speed.
  speed_window_s:
    schema: Settings
    type: number
    default: 0.08
    description: The time constant with which that speed is measured.
  open_curl_deg:
    schema: Settings
    type: number
    default: 10.0
    description: A finger's three bends, summed, at which the robot's is open.
  closed_curl_deg:
    schema: Settings
    type: number
    default: 205.0
    description: The same sum at which the robot's finger is fully closed.
  pinch_closed_m:
    schema: Settings
    type: number
    default: 0.034
    description: The gap between thumb and fingertip at which the robot's touch.
  pinch_open_m:
    schema: Settings
    type: number
    default: 0.065
    description: The gap at which the robot starts to shape a pinch.
  learn_pinch:
    schema: Settings
    type: boolean
    default: true
    description: Learn both gaps from the operator. It is off if you give either, unless you say so.
  timeout_s:
    schema: Settings
    type: number
    default: 0.25
    description: A longer wait between frames counts as lost tracking.
  recovery_s:
    schema: Settings
    type: number
    default: 0.5
    description: The time to cross a joint's full travel when tracking returns.
  units:
    schema: Source
    type: string
    default: m
    description: The unit of keypoints.
    choices:
    - m
    - cm
    - mm
  axes:
    schema: Source
    type: string
    default: ros
    description: 'ros: x forward, z up. optical: x right, y down. y_up: x right, y up. y_forward: x right, z up.'
    choices:
    - ros
    - optical
    - y_up
    - y_forward
  left_handed:
    schema: Source
    type: boolean
    default: false
    description: The keypoints' axes are left-handed, as in Unity.
  mirrored:
    schema: Source
    type: boolean
    default: false
    description: The keypoints come from a mirrored image, as of a selfie.
  image_aspect:
    schema: Source
    type: number
    default: null
    description: 'For image landmarks: the picture''s width over its height.'
  check_anatomy:
    schema: Source
    type: boolean
    default: true
    description: Refuse a recording whose points are not built like a hand.
  rate_hz:
    schema: Source
    type: number
    default: null
    description: The frame rate of files that hold no times.
  time_units:
    schema: Source
    type: string
    default: s
    description: The unit of a file's times.
    choices:
    - s
    - ms
    - us
    - ns
  topic:
    schema: Source
    type: string
    default: ''
    description: Which topic of a bag holds the poses, if that is not plain.
  preset:
    schema: Source
    type: string
    default: absolute
    description: The tool that made the MANO or SMPL+H poses. It sets the next three.
    choices:
    - absolute
    - dexycb
    - smplx
    - manopth
    - hamer
    - wilor
    - hot3d
  mean_pose:
    schema: Source
    type: string
    default: null
    description: Add the model's mean pose to PCA only, always (to axis-angle too), or never.
    choices:
    - pca
    - always
    - never
  fix_left_shape:
    schema: Source
    type: boolean
    default: null
    description: Correct the x sign of MANO_LEFT's shape space.
  fingertips:
    schema: Source
    type: string
    default: null
    description: Whose vertices are MANO's fingertips.
    choices:
    - smplx
    - manopth
  mano_dir:
    schema: Source
    type: string
    default: ''
    description: The folder of MANO's files; else $HAND_RETARGET_MANO_DIR.
  smplh_model:
    schema: Source
    type: string
    default: ''
    description: An SMPL+H file or folder; else $HAND_RETARGET_SMPLH_MODEL.
  dmpl_model:
    schema: Source
    type: string
    default: ''
    description: A DMPL file or folder; else $HAND_RETARGET_DMPL_MODEL.
  gender:
    schema: Source
    type: string
    default: neutral
    description: Which model of such a folder to take, where the input names none.
    choices:
    - neutral
    - male
    - female
arm_retarget_node:
  controller:
    schema: ArmParameters
    type: string
    default: ''
    description: The ros2_control controller's name.
  controller_joints:
    schema: ArmParameters
    type: string
    default: ''
    description: Its joints, in its order, with commas between.
  joint_prefix:
    schema: ArmParameters
    type: string
    default: ''
    description: What ros2_control puts before the URDF's joint names.
  state_topic:
    schema: ArmParameters
    type: string
    default: /joint_states
    description: The joint state broadcaster's topic.
  robot:
    schema: ArmParameters
    type: string
    default: simple_arm
    description: A shipped arm's name, or a profile from `init --arm`.
  urdf:
    schema: ArmParameters
    type: string
    default: ''
    description: A URDF to use in place of the profile's own.
  joint_limits:
    schema: ArmParameters
    type: string
    default: ''
    description: MoveIt's joint_limits.yaml, in place of the profile's.
  hardware:
    schema: ArmParameters
    type: string
    default: none
    description: The kind of the arm's controller. With physics, it is the simulator's.
    choices:
    - none
    - physics
    - forward_position
    - trajectory
    - pose
  control_rate_hz:
    schema: ArmParameters
    type: number
    default: 100.0
    description: Steps a second.
  engaged:
    schema: ArmParameters
    type: boolean
    default: false
    description: Start with the clutch engaged.
  most_lag_rad:
    schema: ArmParameters
    type: number
    default: 0.3
    description: Halt an arm that is this far behind its commands.
  frame:
    schema: ArmParameters
    type: string
    default: world
    description: The parent of the robot's root link in TF.
  base_frame:
    schema: ArmParameters
    type: string
    default: ''
    description: The link that targets are given in; the root if empty.
  target_topic:
    schema: ArmParameters
    type: string
    default: arm/{side}/target
    description: Where each wrist target is published.
  fingers:
    schema: ArmParameters
    type: string
    default: joint_states
    description: The topic of each hand that its fingers are shown from.
    choices:
    - joint_states
    - measured_joint_states
  scale:
    schema: ArmSettings
    type: number
    default: 1.0
    description: The target's travel over the operator's.
  heading_deg:
    schema: ArmSettings
    type: number
    default: 0.0
    description: The direction about z in which the operator faces the robot's x.
  orientation:
    schema: ArmSettings
    type: string
    default: absolute
    description: Whether the hand eases to the operator's own orientation, or only turns along.
    choices:
    - absolute
    - relative
  from_head:
    schema: ArmSettings
    type: boolean
    default: false
    description: Place the wrists relative to the head, as a humanoid needs.
  wrist_smoothing_s:
    schema: ArmSettings
    type: number
    default: 0.05
    description: The filter's time constant at rest.
  wrist_jitter_m:
    schema: ArmSettings
    type: number
    default: 0.001
    description: The filter smooths moves of this size, and lets larger ones pass.
  wrist_speed_m_per_s:
    schema: ArmSettings
    type: number
    default: 1.0
    description: The target's highest speed.
  wrist_turn_deg_per_s:
    schema: ArmSettings
    type: number
    default: 240.0
    description: Its highest rate of turn.
  limit_acceleration:
    schema: ArmSettings
    type: boolean
    default: true
    description: Keep the joints' limits of acceleration in files and views. A real arm always does.
  workspace:
    schema: ArmSettings
    type: array
    default: null
    description: 'The target''s box: the least x, y and z, then the greatest.'
  speed_share:
    schema: FollowerSettings
    type: number
    default: 1.0
    description: The share of each joint's speed limit to use.
  ramp_s:
    schema: FollowerSettings
    type: number
    default: 1.0
    description: The time from rest to full speed, at each start.
  command_timeout_s:
    schema: FollowerSettings
    type: number
    default: 0.25
    description: An older target is not followed.
  units:
    schema: Source
    type: string
    default: m
    description: The unit of keypoints.
    choices:
    - m
    - cm
    - mm
  axes:
    schema: Source
    type: string
    default: ros
    description: 'ros: x forward, z up. optical: x right, y down. y_up: x right, y up. y_forward: x right, z up.'
    choices:
    - ros
    - optical
    - y_up
    - y_forward
  left_handed:
    schema: Source
    type: boolean
    default: false
    description: The keypoints' axes are left-handed, as in Unity.
  mirrored:
    schema: Source
    type: boolean
    default: false
    description: The keypoints come from a mirrored image, as of a selfie.
  image_aspect:
    schema: Source
    type: number
    default: null
    description: 'For image landmarks: the picture''s width over its height.'
  check_anatomy:
    schema: Source
    type: boolean
    default: true
    description: Refuse a recording whose points are not built like a hand.
  rate_hz:
    schema: Source
    type: number
    default: null
    description: The frame rate of files that hold no times.
  time_units:
    schema: Source
    type: string
    default: s
    description: The unit of a file's times.
    choices:
    - s
    - ms
    - us
    - ns
  topic:
    schema: Source
    type: string
    default: ''
    description: Which topic of a bag holds the poses, if that is not plain.
  preset:
    schema: Source
    type: string
    default: absolute
    description: The tool that made the MANO or SMPL+H poses. It sets the next three.
    choices:
    - absolute
    - dexycb
    - smplx
    - manopth
    - hamer
    - wilor
    - hot3d
  mean_pose:
    schema: Source
    type: string
    default: null
    description: Add the model's mean pose to PCA only, always (to axis-angle too), or never.
    choices:
    - pca
    - always
    - never
  fix_left_shape:
    schema: Source
    type: boolean
    default: null
    description: Correct the x sign of MANO_LEFT's shape space.
  fingertips:
    schema: Source
    type: string
    default: null
    description: Whose vertices are MANO's fingertips.
    choices:
    - smplx
    - manopth
  mano_dir:
    schema: Source
    type: string
    default: ''
    description: The folder of MANO's files; else $HAND_RETARGET_MANO_DIR.
  smplh_model:
    schema: Source
    type: string
    default: ''
    description: An SMPL+H file or folder; else $HAND_RETARGET_SMPLH_MODEL.
  dmpl_model:
    schema: Source
    type: string
    default: ''
    description: A DMPL file or folder; else $HAND_RETARGET_DMPL_MODEL.
  gender:
    schema: Source
    type: string
    default: neutral
    description: Which model of such a folder to take, where the input names none.
    choices:
    - neutral
    - male
    - female
arm_viewer_node:
  side:
    schema: ArmViewerParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  robot:
    schema: ArmViewerParameters
    type: string
    default: simple_arm
    description: The profile of the nodes that move the robot.
  urdf:
    schema: ArmViewerParameters
    type: string
    default: ''
    description: Their URDF.
  left_urdf:
    schema: ArmViewerParameters
    type: string
    default: ''
    description: The left hand node's URDF.
  right_urdf:
    schema: ArmViewerParameters
    type: string
    default: ''
    description: The right hand node's URDF.
  physics:
    schema: ArmViewerParameters
    type: boolean
    default: false
    description: Show the world of the hardware physics.
  browser_port:
    schema: ArmViewerParameters
    type: integer
    default: 8080
    description: The port on loopback; 0 takes any free one.
  duration_s:
    schema: ArmViewerParameters
    type: number
    default: null
    description: Stop after this long of tracked frames.
teleop_keys_node: {}
episode_recorder_node:
  side:
    schema: EpisodeParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  episodes:
    schema: EpisodeParameters
    type: string
    description: The folder to record into. It may hold earlier episodes.
  task:
    schema: EpisodeParameters
    type: string
    default: ''
    description: What the robot is to do, in words. It can be changed while running.
  cameras:
    schema: EpisodeParameters
    type: string
    default: ''
    description: Topics of pictures, each perhaps as name=topic, with commas between.
  topics:
    schema: EpisodeParameters
    type: string
    default: ''
    description: Other topics to record, with commas between.
  arm:
    schema: EpisodeParameters
    type: string
    default: ''
    description: The arm node's profile, if there is one.
  arm_urdf:
    schema: EpisodeParameters
    type: string
    default: ''
    description: The arm node's URDF.
  mode:
    schema: EpisodeParameters
    type: string
    default: teleop
    description: The retargeter's.
  thresholds:
    schema: EpisodeParameters
    type: string
    default: ''
    description: The audit's thresholds, in place of the shipped ones.
  least_free_gb:
    schema: EpisodeParameters
    type: number
    default: 1.0
    description: Recording stops when the disk has less than this.
  units:
    schema: Source
    type: string
    default: m
    description: The unit of keypoints.
    choices:
    - m
    - cm
    - mm
  axes:
    schema: Source
    type: string
    default: ros
    description: 'ros: x forward, z up. optical: x right, y down. y_up: x right, y up. y_forward: x right, z up.'
    choices:
    - ros
    - optical
    - y_up
    - y_forward
  left_handed:
    schema: Source
    type: boolean
    default: false
    description: The keypoints' axes are left-handed, as in Unity.
  mirrored:
    schema: Source
    type: boolean
    default: false
    description: The keypoints come from a mirrored image, as of a selfie.
  image_aspect:
    schema: Source
    type: number
    default: null
    description: 'For image landmarks: the picture''s width over its height.'
  check_anatomy:
    schema: Source
    type: boolean
    default: true
    description: Refuse a recording whose points are not built like a hand.
  rate_hz:
    schema: Source
    type: number
    default: null
    description: The frame rate of files that hold no times.
  time_units:
    schema: Source
    type: string
    default: s
    description: The unit of a file's times.
    choices:
    - s
    - ms
    - us
    - ns
  topic:
    schema: Source
    type: string
    default: ''
    description: Which topic of a bag holds the poses, if that is not plain.
  preset:
    schema: Source
    type: string
    default: absolute
    description: The tool that made the MANO or SMPL+H poses. It sets the next three.
    choices:
    - absolute
    - dexycb
    - smplx
    - manopth
    - hamer
    - wilor
    - hot3d
  mean_pose:
    schema: Source
    type: string
    default: null
    description: Add the model's mean pose to PCA only, always (to axis-angle too), or never.
    choices:
    - pca
    - always
    - never
  fix_left_shape:
    schema: Source
    type: boolean
    default: null
    description: Correct the x sign of MANO_LEFT's shape space.
  fingertips:
    schema: Source
    type: string
    default: null
    description: Whose vertices are MANO's fingertips.
    choices:
    - smplx
    - manopth
  mano_dir:
    schema: Source
    type: string
    default: ''
    description: The folder of MANO's files; else $HAND_RETARGET_MANO_DIR.
  smplh_model:
    schema: Source
    type: string
    default: ''
    description: An SMPL+H file or folder; else $HAND_RETARGET_SMPLH_MODEL.
  dmpl_model:
    schema: Source
    type: string
    default: ''
    description: A DMPL file or folder; else $HAND_RETARGET_DMPL_MODEL.
  gender:
    schema: Source
    type: string
    default: neutral
    description: Which model of such a folder to take, where the input names none.
    choices:
    - neutral
    - male
    - female
  robot:
    schema: RecordedRobot
    type: string
    default: inspire
    description: A shipped profile's name, or a profile's path.
    per_side: true
  urdf:
    schema: RecordedRobot
    type: string
    default: ''
    description: A URDF to use in place of the profile's own.
    per_side: true
hand_tracker_node:
  side:
    schema: TrackerParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  robot:
    schema: TrackerParameters
    type: string
    default: inspire
    description: The profile of the nodes that move the robot.
  urdf:
    schema: TrackerParameters
    type: string
    default: ''
    description: Their URDF.
  left_urdf:
    schema: TrackerParameters
    type: string
    default: ''
    description: The left hand node's URDF.
  right_urdf:
    schema: TrackerParameters
    type: string
    default: ''
    description: The right hand node's URDF.
  physics:
    schema: TrackerParameters
    type: boolean
    default: false
    description: Show the world of the hardware physics.
  cameras:
    schema: TrackerParameters
    type: string
    default: ''
    description: Topics of pictures, each perhaps as name=topic, with commas between.
  heading_deg:
    schema: TrackerParameters
    type: number
    default: null
    description: The arm node's, if it is not the profile's.
  source:
    schema: TrackerParameters
    type: string
    description: The kind of tracker.
    choices:
    - webxr
    - hts
    - avp
    - isaac
    - manus
    - webcam
  frame:
    schema: TrackerParameters
    type: string
    default: world
    description: The messages' frame.
  tracker_host:
    schema: Connection
    type: string
    default: ''
    description: The address to listen on, or the Vision Pro's own.
  tracker_port:
    schema: Connection
    type: integer
    default: null
    description: The port; 0 takes any free one.
  certificate:
    schema: Connection
    type: string
    default: ''
    description: 'For WebXR on a network: a TLS certificate, as PEM.'
  private_key:
    schema: Connection
    type: string
    default: ''
    description: The certificate's key.
  camera:
    schema: Connection
    type: string or integer
    default: 0
    description: A webcam's number, or a video file.
  landmarker:
    schema: Connection
    type: string
    default: ''
    description: MediaPipe's model file, hand_landmarker.task.
  units:
    schema: Source
    type: string
    default: m
    description: The unit of keypoints.
    choices:
    - m
    - cm
    - mm
  axes:
    schema: Source
    type: string
    default: ros
    description: 'ros: x forward, z up. optical: x right, y down. y_up: x right, y up. y_forward: x right, z up.'
    choices:
    - ros
    - optical
    - y_up
    - y_forward
  left_handed:
    schema: Source
    type: boolean
    default: false
    description: The keypoints' axes are left-handed, as in Unity.
  mirrored:
    schema: Source
    type: boolean
    default: false
    description: The keypoints come from a mirrored image, as of a selfie.
  image_aspect:
    schema: Source
    type: number
    default: null
    description: 'For image landmarks: the picture''s width over its height.'
  check_anatomy:
    schema: Source
    type: boolean
    default: true
    description: Refuse a recording whose points are not built like a hand.
  rate_hz:
    schema: Source
    type: number
    default: null
    description: The frame rate of files that hold no times.
  time_units:
    schema: Source
    type: string
    default: s
    description: The unit of a file's times.
    choices:
    - s
    - ms
    - us
    - ns
  topic:
    schema: Source
    type: string
    default: ''
    description: Which topic of a bag holds the poses, if that is not plain.
  preset:
    schema: Source
    type: string
    default: absolute
    description: The tool that made the MANO or SMPL+H poses. It sets the next three.
    choices:
    - absolute
    - dexycb
    - smplx
    - manopth
    - hamer
    - wilor
    - hot3d
  mean_pose:
    schema: Source
    type: string
    default: null
    description: Add the model's mean pose to PCA only, always (to axis-angle too), or never.
    choices:
    - pca
    - always
    - never
  fix_left_shape:
    schema: Source
    type: boolean
    default: null
    description: Correct the x sign of MANO_LEFT's shape space.
  fingertips:
    schema: Source
    type: string
    default: null
    description: Whose vertices are MANO's fingertips.
    choices:
    - smplx
    - manopth
  mano_dir:
    schema: Source
    type: string
    default: ''
    description: The folder of MANO's files; else $HAND_RETARGET_MANO_DIR.
  smplh_model:
    schema: Source
    type: string
    default: ''
    description: An SMPL+H file or folder; else $HAND_RETARGET_SMPLH_MODEL.
  dmpl_model:
    schema: Source
    type: string
    default: ''
    description: A DMPL file or folder; else $HAND_RETARGET_DMPL_MODEL.
  gender:
    schema: Source
    type: string
    default: neutral
    description: Which model of such a folder to take, where the input names none.
    choices:
    - neutral
    - male
    - female
hand_relay_node:
  side:
    schema: RelayParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  topic:
    schema: RelayParameters
    type: string
    description: The tracker's topic. {side} stands for the side.
hand_controller_node:
  controller:
    schema: ControllerParameters
    type: string
    default: ''
    description: The ros2_control controller's name.
  controller_joints:
    schema: ControllerParameters
    type: string
    default: ''
    description: Its joints, in its order, with commas between.
  joint_prefix:
    schema: ControllerParameters
    type: string
    default: ''
    description: What ros2_control puts before the URDF's joint names.
  state_topic:
    schema: ControllerParameters
    type: string
    default: /joint_states
    description: The joint state broadcaster's topic.
  hardware:
    schema: ControllerParameters
    type: string
    description: The kind of command. With driver, the profile says.
    choices:
    - driver
    - physics
    - forward_position
    - trajectory
    - joint_state
  side:
    schema: ControllerParameters
    type: string
    default: right
    description: left or right.
    choices:
    - left
    - right
  robot:
    schema: ControllerParameters
    type: string
    description: A shipped profile's name, or a profile's path.
  urdf:
    schema: ControllerParameters
    type: string
    default: ''
    description: A URDF to use in place of the profile's own.
  joint_limits:
    schema: ControllerParameters
    type: string
    default: ''
    description: MoveIt's joint_limits.yaml for the hand.
  follow:
    schema: ControllerParameters
    type: string
    default: joint_states
    description: The targets' topic.
    choices:
    - joint_states
    - joint_commands
  driver_rate_hz:
    schema: ControllerParameters
    type: number
    default: 60.0
    description: Commands a second.
  speed_share:
    schema: FollowerSettings
    type: number
    default: 1.0
    description: The share of each joint's speed limit to use.
  ramp_s:
    schema: FollowerSettings
    type: number
    default: 1.0
    description: The time from rest to full speed, at each start.
  command_timeout_s:
    schema: FollowerSettings
    type: number
    default: 0.25
    description: An older target is not followed.
policy_node:
  policy:
    schema: PolicyParameters
    type: string
    description: A LeRobot checkpoint to run, or lerobot to serve its robot plugin.
  policy_device:
    schema: PolicyParameters
    type: string
    default: cpu
    description: Where the checkpoint runs, such as cpu or cuda.
  policy_fps:
    schema: PolicyParameters
    type: integer
    default: 30
    description: 'For lerobot: the observations a second.'
  policy_size:
    schema: PolicyParameters
    type: string
    default: 320x240
    description: 'For lerobot: each picture''s width and height.'
  task:
    schema: PolicyParameters
    type: string
    default: ''
    description: The task in words, for a policy that reads it; the scene's if empty.
  cameras:
    schema: PolicyParameters
    type: string
    default: ''
    description: Topics of pictures, each perhaps as name=topic, with commas between.
  physics:
    schema: PolicyParameters
    type: boolean
    default: false
    description: The robot is the simulator's, whose scene is observed too.
  side:
    schema: RobotParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  robot:
    schema: RobotParameters
    type: string
    default: inspire
    description: A shipped profile's name, or a profile's path.
  arm:
    schema: RobotParameters
    type: string
    default: ''
    description: The profile of the arms that carry the hands, if any do.
  arm_urdf:
    schema: RobotParameters
    type: string
    default: ''
    description: A URDF to use in place of that profile's own.
  urdf:
    schema: HandUrdf
    type: string
    default: ''
    description: The hand's URDF, if not the profile's own.
    per_side: true
hand_simulator_node:
  mass_kg:
    schema: SimulatorParameters
    type: number
    default: null
    description: The object's mass; needed unless it is of the YCB set.
  friction:
    schema: SimulatorParameters
    type: number
    default: null
    description: The object's coefficient of friction; 1 if unset.
  env:
    schema: SimulatorParameters
    type: string
    default: ''
    description: 'The scene: lift, place, two_arm_lift, or a scene file''s path.'
  seed:
    schema: SimulatorParameters
    type: integer
    default: 0
    description: The first layout's seed. Each reset takes the next.
  frame:
    schema: SimulatorParameters
    type: string
    default: world
    description: The parent of the robot's root link in TF.
  sim_protocol:
    schema: SimulatorParameters
    type: string
    default: serial
    description: What a simulated hand speaks.
    choices:
    - serial
    - rtu
    - tcp
  object_mesh:
    schema: SimulatorParameters
    type: string
    default: ''
    description: An object's mesh, in place of the built-in objects.
  table_height_m:
    schema: SimulatorParameters
    type: number
    default: null
    description: The table's z; by default, under the hand.
  follows_tf:
    schema: SimulatorParameters
    type: boolean
    default: true
    description: A floating wrist follows the operator's, and not wrist_target.
  demo:
    schema: SimulatorParameters
    type: boolean
    default: false
    description: Lay the table at once, and give the built-in objects a task.
  side:
    schema: RobotParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  robot:
    schema: RobotParameters
    type: string
    default: inspire
    description: A shipped profile's name, or a profile's path.
  arm:
    schema: RobotParameters
    type: string
    default: ''
    description: The profile of the arms that carry the hands, if any do.
  arm_urdf:
    schema: RobotParameters
    type: string
    default: ''
    description: A URDF to use in place of that profile's own.
  urdf:
    schema: HandUrdf
    type: string
    default: ''
    description: The hand's URDF, if not the profile's own.
    per_side: true
  inspire:
    schema: Electronics
    type: boolean
    default: null
    description: Serve it to inspire_driver_node; by its model if unset.
    per_side: true
  count_table:
    schema: Electronics
    type: string
    default: ''
    description: A table of measured radians and counts, as the driver has.
    per_side: true
inspire_driver_node:
  side:
    schema: DriverParameters
    type: string
    default: right
    description: left, right or both.
    choices:
    - left
    - right
    - both
  hardware:
    schema: DriverParameters
    type: string
    description: How the hands are reached.
    choices:
    - sim
    - physics
    - serial
    - rtu
    - tcp
    - unitree
    - forward_position
    - trajectory
  robot:
    schema: DriverParameters
    type: string
    default: inspire
    description: A shipped profile's name, or a profile's path.
  follow:
    schema: DriverParameters
    type: string
    default: joint_states
    description: The topic of each hand that has its targets.
    choices:
    - joint_states
    - joint_commands
  driver_rate_hz:
    schema: DriverParameters
    type: number
    default: 60.0
    description: Cycles a second, if the bus allows.
  sim_protocol:
    schema: DriverParameters
    type: string
    default: serial
    description: What a simulated hand speaks.
    choices:
    - serial
    - rtu
    - tcp
  start_enabled:
    schema: DriverParameters
    type: boolean
    default: false
    description: Move without the enable service, if it is simulated.
  one_handed:
    schema: DriverParameters
    type: boolean
    default: false
    description: The robot behind Unitree's service has no other hand.
  speed:
    schema: Limits
    type: integer
    default: 600
    description: The hand's top speed setting; 1000 is its fastest.
  force_g:
    schema: Limits
    type: integer
    default: 400
    description: The contact force at which a closing finger stops.
  gentle:
    schema: Limits
    type: boolean
    default: true
    description: Close each finger only as fast as needed, and slow it at contact.
  ramp_s:
    schema: Limits
    type: number
    default: 0.5
    description: The time to reach full speed after a start.
  command_timeout_s:
    schema: Limits
    type: number
    default: 0.25
    description: An older command is not followed.
  link_timeout_s:
    schema: Limits
    type: number
    default: 2.0
    description: After the link is lost for longer, the hand must be enabled again.
  warm_c:
    schema: Limits
    type: integer
    default: 60
    description: The temperature from which the driver warns.
  hot_c:
    schema: Limits
    type: integer
    default: 70
    description: The temperature at which it halts, until under warm_c.
  most_clears:
    schema: Limits
    type: integer
    default: 3
    description: Faults cleared in a minute before it gives up.
  urdf:
    schema: HandModel
    type: string
    default: ''
    description: The URDF that the commands are for, if not the profile's own.
    per_side: true
  count_table:
    schema: HandModel
    type: string
    default: ''
    description: A table of measured radians and counts.
    per_side: true
  port:
    schema: Address
    type: string
    default: ''
    description: The serial port, best as /dev/serial/by-id/...
    per_side: true
  baud:
    schema: Address
    type: integer
    default: 115200
    description: The serial port's rate.
    per_side: true
  host:
    schema: Address
    type: string
    default: ''
    description: The hand's address, for Modbus TCP.
    per_side: true
  tcp_port:
    schema: Address
    type: integer
    default: 6000
    description: Its Modbus TCP port.
    per_side: true
  hand_id:
    schema: Address
    type: integer
    default: null
    description: The hand's id; optional on TCP.
    per_side: true
  byte_layout:
    schema: Address
    type: string
    default: auto
    description: How Modbus holds errors, statuses and temperatures.
    choices:
    - auto
    - packed
    - swapped
    - words
    per_side: true
  controller:
    schema: Controller
    type: string
    default: ''
    description: The ros2_control controller's name.
    per_side: true
  controller_joints:
    schema: Controller
    type: string
    default: ''
    description: Its joints, in its order, with commas between.
    per_side: true
  joint_prefix:
    schema: Controller
    type: string
    default: ''
    description: What ros2_control puts before the URDF's joint names.
    per_side: true
  state_topic:
    schema: Controller
    type: string
    default: /joint_states
    description: The joint state broadcaster's topic.
    per_side: true
