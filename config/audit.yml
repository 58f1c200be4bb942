# Every threshold of `hand-retarget audit`. A file of your own, given with --thresholds, needs only the keys that differ.
# "Travel" is a joint's position as a share of its range. Human gaps are scaled to an average hand.

# The input
tracked_s: 1.0               # the least tracked time from which an episode can pass
entry_s: 1.5                 # the hand may come into view this late
dropout_s: 0.75              # the longest loss of tracking after that, the end included
frozen_s: 2.0                # the longest that the input may repeat one pose exactly
thaw_m: 0.015                # a shorter repeat is a frozen tracker too, if it ends in a leap of this size
bone_m: 0.025                # a finger bone from its usual length, for fault_s

# The robot's pose against the human's
fault_s: 0.3                 # an error counts once it has lasted this long
closure_error: 0.25          # of a finger, on a scale from 0 (open) to 1 (a fist); twice this near a pinch
digit_m: 0.022               # a tip from the best place that it could reach; twice this near a pinch
wrist_m: 0.02                # the wrist or else the grip point from the human's, in teleop and vector mode
wrist_deg: 15.0
grasp_wrist_m: 0.08          # the knuckles from the human's in grasp mode, where the hand shifts to fit its fingers
grasp_wrist_deg: 80.0
fingertips_m: 0.028          # the mean distance of the fingertips from the human's, in grasp mode...
fingertip_m: 0.055           # ...and that of any one; 1.5 times both while the hand touches the object

# Any motion
limit_tolerance: 0.00001     # rad beyond a limit
coupling_tolerance: 0.001    # rad between a mimic joint and its coupling
speed_per_s: 50.0            # travel a second
jump: 0.25                   # travel in one frame, while the human holds a pose
still_m: 0.008               # the human holds a pose while no fingertip moves farther than this...
still_s: 0.2                 # ...in this time
jitter: 0.02                 # median distance in travel from a smoothed copy, worst joint
jitter_burst: 0.05           # the same in the worst second
lag_s: 0.1                   # fingers behind the human's
curl_correlation: 0.8        # of human and robot curl away from pinches, worst finger
range_used: 0.7              # of its curl, by a finger whose human goes from straight to a fist
dropout_share: 0.25          # of the time from the first tracked frame to the last
dropout_gap_s: 0.25          # a longer wait between frames is a dropout
overlap_m: 0.002             # deeper than this, two parts of the hand collide
collision_share: 0.005       # of frames
collision_s: 0.5             # the longest collision, however long the episode
human_pinch_m: 0.03          # thumb to fingertip; less if the tracker shows a much closer touch
human_apart_m: 0.06
pinch_gap_m: 0.002           # between the robot's pads
pinch_hit_share: 0.9
false_pinch_share: 0.02
pinch_fault_s: 0.75          # the longest missed or false pinch, however long the episode
hardware_lag_s: 0.3          # measurement behind command
hardware_error: 0.15         # 95th percentile in travel, that lag and any grip aside
hardware_stall_s: 0.5        # the longest that a command may stand so far from its target, or a joint from its command
grip_force_n: 0.3            # a finger that stops short of its command and feels this force is gripping
blocking_force_n: 3.0        # a steady force of this size needs a contact that could cause it
force_noise_n: 2.0           # the usual error of a force reading, in its worst second

# Windows, where the episode states none
lifted_m: 0.02               # the object is carried once it is this far from where it rested
human_touch_m: 0.02          # a human keypoint this near the object touches it
attach_s: 0.67               # before the lift
release_s: 0.5               # after the human lets go

# Distance of the active hand, pooled over its surface and a window's frames of expected contact
distance_p05_m: 0.04
distance_median_m: 0.12
near_m: 0.05
near_share: 0.12

# The strict grasp
touch_m: 0.005
opposition_deg: 75.0         # least angle between the object's normals under the thumb and under a finger
penetration_m: 0.005         # a frame with a deeper point is not held
deepest_m: 0.01              # no frame may have a deeper one
held_share: 0.9              # of the frames in which the object is carried
support_m: 0.01              # between the object and what it stands on

# Temporal checks
slip_m: 0.03                 # the grasped place's distance from its usual place in the hand
teleport_m_per_s: 4.0        # object or wrist
teleport_deg_per_s: 1800.0
flickers: 1                  # times that contact breaks and returns during a carry

# In simulation, where penetration_m also applies
hold_s: 1.0                  # the hand stands still so long after the last frame
astray_m: 0.05               # an object this far from the recorded one is lost
followed_m: 0.03             # the mean distance from the recorded object while it is carried...
followed_deg: 30.0           # ...and the mean angle

# A planned grasp's wrist, over 0.1 s. These are a fast arm's; give your own arm's limits
plan_m_per_s: 2.5
plan_m_per_s2: 20.0
plan_deg_per_s: 600.0

# A humanoid's body
body_bend_deg: 30.0          # a bend or the trunk of the fitted human from the recorded human's, for fault_s
body_error_m: 0.025          # mean of wrists and ankles from the fitted human's
body_stray_m: 0.15           # any one of them, for fault_s
pelvis_m: 0.25               # the pelvis from the fitted human's, in any frame; a second's move from the recorded one's
exchanged_correlation: 0.8   # of the robot's arms or legs with the mirror image of the human's, for fault_s
flip_m: 0.15                 # a joint's swing away from the fitted human's...
flip_s: 0.1                  # ...in this time
spin_deg: 100.0              # a link's turn beyond that of the human's limb...
spin_s: 0.3                  # ...in this time
body_overlap_m: 0.01         # of the profile's capsules
planted_m_per_s: 0.15        # a human foot that is slower stands still
skating_m_per_s: 0.03        # 99th percentile of a planted foot: 1 mm a frame at 30 Hz
floor_m: 0.01                # any part under the floor
hover_m: 0.05                # the robot's lowest point above the human's, for fault_s
floating_s: 1.0              # off the floor, neither at rest nor falling; in a vault, the hands that bear weight move
body_leap_m: 0.12            # the base's step beyond what its velocity just before and after explains
body_leap_deg: 35.0
body_m_per_s: 13.0           # the base's top speed, which is over any sprinter's; teleport_deg_per_s also applies

# Arms
arm_error_m: 0.03            # the flange from its target, for fault_s; on a real arm, for hardware_stall_s
arm_error_deg: 20.0          # likewise, on an arm of six joints or more
arm_behind_s: 1.0            # a real arm, which moves at a share of its speed, may be where its target was so long ago
arm_overlap_m: 0.002         # of the links' capsules, or below the table
arm_astray_m: 0.05           # the target's move from the human's, after the clutch, the scale and the heading
arm_astray_deg: 30.0
stamp_jitter_s: 0.1          # the most by which uneven stamps may excuse a joint that seems too fast

# A simulated scene, where teleport_m_per_s and dropout_s also apply
leap_m: 0.01                 # an object's step beyond what its speed just before and after explains
success_slack_s: 0.15        # the flag of success may come this much sooner than the recorded poses show it

# A demonstration's cameras
camera_least_hz: 12.0        # new pictures a second
camera_stall_s: 0.3          # the longest wait for a picture, or three periods; the longest frozen or blank stretch
camera_dropped_share: 0.02   # of the pictures, dropped or blank
camera_cut: 0.15             # mean levels of 255 by which one picture may shift, if those around it hardly do
camera_grain: 30.0           # noise, in levels of 255 between neighbouring pixels
camera_delay_s: 0.5          # stamps that are older on arrival, or lie in the future, are of another clock

# After refinement, and in the pictures
frozen: 0.0001               # m, rad, or an element of a rotation matrix
visible_pixels: 20           # of each hand and of the object...
visible_share: 0.9           # ...in this share of the video's frames
