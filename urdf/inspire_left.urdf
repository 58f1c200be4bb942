<?xml version="1.0"?>
<robot name="inspire_left">
  <!-- Written by tools/write_inspire_urdf.py. Apache-2.0. -->
  <link name="base" />
  <link name="hand_base_link">
    <inertial><origin xyz="0 -0.08901 0" rpy="0 0 0" /><mass value="0.489" /><inertia ixx="0.0004723882" ixy="0.0" ixz="0.0" iyy="0.0002575613" iyz="0.0" izz="0.0002816574" /></inertial>
    <visual><origin xyz="0 -0.089 0" rpy="0 0 0" /><geometry><box size="0.031 0.054 0.05" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.089 -0.025" rpy="1.570796 1.570796 0" /><geometry><cylinder radius="0.0155" length="0.054" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.062 -0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.116 -0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.089 0.025" rpy="1.570796 1.570796 0" /><geometry><cylinder radius="0.0155" length="0.054" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.062 0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.116 0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.116 0" rpy="0 0 -1.570796" /><geometry><cylinder radius="0.0155" length="0.05" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.116 -0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.116 0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.011 0" rpy="1.570796 1.570796 0" /><geometry><cylinder radius="0.027" length="0.022" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="0 -0.025 0" rpy="1.570796 1.570796 0" /><geometry><cylinder radius="0.025" length="0.006" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0 -0.045 0" rpy="0 0 0" /><geometry><box size="0.031 0.034 0.024" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.047 -0.0165" rpy="3.141593 1.055247 1.570796" /><geometry><cylinder radius="0.0155" length="0.0344819" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.032 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.062 -0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.047 0.0165" rpy="0 1.055247 -1.570796" /><geometry><cylinder radius="0.0155" length="0.0344819" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.032 0.008" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.062 0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0 -0.053 0" rpy="0 0 0" /><geometry><box size="0.031 0.018 0.042" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="-0.0155 -0.103 0" rpy="0 0 0" /><geometry><box size="0.002 0.026 0.05" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0 -0.13 0" rpy="0 0 0" /><geometry><box size="0.014 0.012 0.062" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="0 -0.136 0.0025" rpy="0 0 -1.570796" /><geometry><cylinder radius="0.004" length="0.073" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <collision><origin xyz="0 -0.089 0" rpy="0 0 0" /><geometry><box size="0.031 0.054 0.05" /></geometry></collision>
    <collision><origin xyz="0 -0.089 -0.025" rpy="1.570796 1.570796 0" /><geometry><cylinder radius="0.0155" length="0.054" /></geometry></collision>
    <collision><origin xyz="0 -0.062 -0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry></collision>
    <collision><origin xyz="0 -0.116 -0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry></collision>
    <collision><origin xyz="0 -0.089 0.025" rpy="1.570796 1.570796 0" /><geometry><cylinder radius="0.0155" length="0.054" /></geometry></collision>
    <collision><origin xyz="0 -0.062 0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry></collision>
    <collision><origin xyz="0 -0.116 0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry></collision>
    <collision><origin xyz="0 -0.116 0" rpy="0 0 -1.570796" /><geometry><cylinder radius="0.0155" length="0.05" /></geometry></collision>
    <collision><origin xyz="0 -0.116 -0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry></collision>
    <collision><origin xyz="0 -0.116 0.025" rpy="0 0 0" /><geometry><sphere radius="0.0155" /></geometry></collision>
  </link>
  <joint name="base_joint" type="fixed">
    <parent link="base" />
    <child link="hand_base_link" />
    <origin xyz="0 0 0" rpy="-1.570796 0 3.141593" />
  </joint>
  <link name="thumb_proximal_base">
    <inertial><origin xyz="0.004 0.002 -0.0065" rpy="0 0 0" /><mass value="0.002" /><inertia ixx="5.21e-08" ixy="-1.54e-08" ixz="3.9e-09" iyy="7.52e-08" iyz="1.9e-09" izz="8.25e-08" /></inertial>
    <visual><origin xyz="0.004 0.002 -0.0065" rpy="1.682137 0 2.034444" /><geometry><cylinder radius="0.007" length="0.009" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="0 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="0.008 0.004 -0.007" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <collision><origin xyz="0.004 0.002 -0.0065" rpy="1.682137 0 2.034444" /><geometry><cylinder radius="0.007" length="0.009" /></geometry></collision>
    <collision><origin xyz="0 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.008 0.004 -0.007" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
  </link>
  <joint name="thumb_proximal_yaw_joint" type="revolute">
    <parent link="hand_base_link" />
    <child link="thumb_proximal_base" />
    <origin xyz="-0.017 -0.0691 0.02045" rpy="1.570796 -1.570796 0" />
    <axis xyz="0 0 1" />
    <limit lower="0.0" upper="1.308" effort="1" velocity="4.5" />
  </joint>
  <link name="thumb_proximal">
    <inertial><origin xyz="0.02444 -0.01547 -0.008" rpy="0 0 0" /><mass value="0.007" /><inertia ixx="9.857e-07" ixy="6.68e-07" ixz="0.0" iyy="1.671e-06" iyz="0.0" izz="2.3093e-06" /></inertial>
    <visual><origin xyz="0.022 -0.021 -0.008" rpy="1.570796 0 1.058407" /><geometry><cylinder radius="0.0096" length="0.0367151" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.006 -0.012 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.038 -0.03 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0275 -0.0115 -0.008" rpy="1.570796 0 1.000756" /><geometry><cylinder radius="0.0096" length="0.0463249" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.008 0.001 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.047 -0.024 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0245 -0.016 -0.008" rpy="1.570796 0 1.034361" /><geometry><cylinder radius="0.0096" length="0.0430465" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.006 -0.005 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.043 -0.027 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="0.022 -0.021 -0.008" rpy="1.570796 0 1.058407" /><geometry><cylinder radius="0.0096" length="0.0367151" /></geometry></collision>
    <collision><origin xyz="0.006 -0.012 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry></collision>
    <collision><origin xyz="0.038 -0.03 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry></collision>
    <collision><origin xyz="0.0275 -0.0115 -0.008" rpy="1.570796 0 1.000756" /><geometry><cylinder radius="0.0096" length="0.0463249" /></geometry></collision>
    <collision><origin xyz="0.008 0.001 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry></collision>
    <collision><origin xyz="0.047 -0.024 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry></collision>
    <collision><origin xyz="0.0245 -0.016 -0.008" rpy="1.570796 0 1.034361" /><geometry><cylinder radius="0.0096" length="0.0430465" /></geometry></collision>
    <collision><origin xyz="0.006 -0.005 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry></collision>
    <collision><origin xyz="0.043 -0.027 -0.008" rpy="0 0 0" /><geometry><sphere radius="0.0096" /></geometry></collision>
  </link>
  <joint name="thumb_proximal_pitch_joint" type="revolute">
    <parent link="thumb_proximal_base" />
    <child link="thumb_proximal" />
    <origin xyz="0.01 0.0098 -0.0089" rpy="-1.570796 0 0.1694" />
    <axis xyz="0 0 -1" />
    <limit lower="0.0" upper="0.6" effort="1" velocity="4.5" />
  </joint>
  <link name="thumb_intermediate">
    <inertial><origin xyz="0.00801 0.0008 -0.0072" rpy="0 0 0" /><mass value="0.004" /><inertia ixx="2.397e-07" ixy="1.267e-07" ixz="0.0" iyy="3.308e-07" iyz="0.0" izz="4.464e-07" /></inertial>
    <visual><origin xyz="0.01025 -0.003 -0.0072" rpy="1.570796 0 1.178456" /><geometry><cylinder radius="0.0079" length="0.0156924" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="0.003 0 -0.0072" rpy="0 0 0" /><geometry><sphere radius="0.0079" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="0.0175 -0.006 -0.0072" rpy="0 0 0" /><geometry><sphere radius="0.0079" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="0.008 0.00275 -0.0072" rpy="1.570796 0 1.002272" /><geometry><cylinder radius="0.0079" length="0.02136" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="-0.001 0.0085 -0.0072" rpy="0 0 0" /><geometry><sphere radius="0.0079" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <visual><origin xyz="0.017 -0.003 -0.0072" rpy="0 0 0" /><geometry><sphere radius="0.0079" /></geometry><material name="colour_9499a3ff"><color rgba="0.58 0.6 0.64 1" /></material></visual>
    <collision><origin xyz="0.01025 -0.003 -0.0072" rpy="1.570796 0 1.178456" /><geometry><cylinder radius="0.0079" length="0.0156924" /></geometry></collision>
    <collision><origin xyz="0.003 0 -0.0072" rpy="0 0 0" /><geometry><sphere radius="0.0079" /></geometry></collision>
    <collision><origin xyz="0.0175 -0.006 -0.0072" rpy="0 0 0" /><geometry><sphere radius="0.0079" /></geometry></collision>
    <collision><origin xyz="0.008 0.00275 -0.0072" rpy="1.570796 0 1.002272" /><geometry><cylinder radius="0.0079" length="0.02136" /></geometry></collision>
    <collision><origin xyz="-0.001 0.0085 -0.0072" rpy="0 0 0" /><geometry><sphere radius="0.0079" /></geometry></collision>
    <collision><origin xyz="0.017 -0.003 -0.0072" rpy="0 0 0" /><geometry><sphere radius="0.0079" /></geometry></collision>
  </link>
  <joint name="thumb_intermediate_joint" type="revolute">
    <parent link="thumb_proximal" />
    <child link="thumb_intermediate" />
    <origin xyz="0.0441 -0.03455 -0.0008" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="0.0" upper="0.8004" effort="1" velocity="4.5" />
    <mimic joint="thumb_proximal_pitch_joint" multiplier="1.334" offset="0.0" />
  </joint>
  <link name="thumb_distal">
    <inertial><origin xyz="0.00865 -0.00377 -0.006" rpy="0 0 0" /><mass value="0.002" /><inertia ixx="7.94e-08" ixy="3.97e-08" ixz="0.0" iyy="9.74e-08" iyz="0.0" izz="1.314e-07" /></inertial>
    <visual><origin xyz="0.01145 -0.00715 -0.006" rpy="1.570796 0 1.120723" /><geometry><cylinder radius="0.0064" length="0.0098843" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0.007 -0.005 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.0064" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0.0159 -0.0093 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.0064" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0.0065 -0.00175 -0.006" rpy="1.570796 0 0.9048271" /><geometry><cylinder radius="0.0072" length="0.0089022" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.003 0.001 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.0072" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.01 -0.0045 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.0072" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="0.01145 -0.00715 -0.006" rpy="1.570796 0 1.120723" /><geometry><cylinder radius="0.0064" length="0.0098843" /></geometry></collision>
    <collision><origin xyz="0.007 -0.005 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.0064" /></geometry></collision>
    <collision><origin xyz="0.0159 -0.0093 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.0064" /></geometry></collision>
    <collision><origin xyz="0.0065 -0.00175 -0.006" rpy="1.570796 0 0.9048271" /><geometry><cylinder radius="0.0072" length="0.0089022" /></geometry></collision>
    <collision><origin xyz="0.003 0.001 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.0072" /></geometry></collision>
    <collision><origin xyz="0.01 -0.0045 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.0072" /></geometry></collision>
  </link>
  <joint name="thumb_distal_joint" type="revolute">
    <parent link="thumb_intermediate" />
    <child link="thumb_distal" />
    <origin xyz="0.02025 -0.01015 -0.0012" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="0.0" upper="0.4002" effort="1" velocity="4.5" />
    <mimic joint="thumb_proximal_pitch_joint" multiplier="0.667" offset="0.0" />
  </joint>
  <link name="thumb_tip" />
  <joint name="thumb_tip_joint" type="fixed">
    <parent link="thumb_distal" />
    <child link="thumb_tip" />
    <origin xyz="0.0202 -0.014 -0.006" rpy="0 0 0" />
  </joint>
  <link name="index_proximal">
    <inertial><origin xyz="0.00104 -0.01249 -0.006" rpy="0 0 0" /><mass value="0.004" /><inertia ixx="5.266e-07" ixy="1.9e-08" ixz="0.0" iyy="1.381e-07" iyz="0.0" izz="5.638e-07" /></inertial>
    <visual><origin xyz="-0.001 -0.014 -0.006" rpy="1.570796 0 0.1418971" /><geometry><cylinder radius="0.007" length="0.0282843" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="-0.003 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.001 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.00325 -0.014 -0.006" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.007" length="0.0280401" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.004 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0025 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="-0.001 -0.014 -0.006" rpy="1.570796 0 0.1418971" /><geometry><cylinder radius="0.007" length="0.0282843" /></geometry></collision>
    <collision><origin xyz="-0.003 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.001 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.00325 -0.014 -0.006" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.007" length="0.0280401" /></geometry></collision>
    <collision><origin xyz="0.004 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.0025 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
  </link>
  <joint name="index_proximal_joint" type="revolute">
    <parent link="hand_base_link" />
    <child link="index_proximal" />
    <origin xyz="0.0003 -0.1365 0.0323" rpy="-0.0349066 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="0.0" upper="1.47" effort="1" velocity="4.5" />
  </joint>
  <link name="index_intermediate">
    <inertial><origin xyz="0.00189 -0.0185 -0.005" rpy="0 0 0" /><mass value="0.005" /><inertia ixx="9.24e-07" ixy="-8.4e-08" ixz="0.0" iyy="9.94e-08" iyz="0.0" izz="9.364e-07" /></inertial>
    <visual><origin xyz="-0.0004 -0.033 -0.005" rpy="1.570796 0 -0.0570808" /><geometry><cylinder radius="0.0052" length="0.0140228" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0 -0.026 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="-0.0008 -0.04 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0.00275 -0.0125 -0.005" rpy="1.570796 0 -0.0599282" /><geometry><cylinder radius="0.0062" length="0.025045" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0035 0 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.002 -0.025 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="-0.0004 -0.033 -0.005" rpy="1.570796 0 -0.0570808" /><geometry><cylinder radius="0.0052" length="0.0140228" /></geometry></collision>
    <collision><origin xyz="0 -0.026 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry></collision>
    <collision><origin xyz="-0.0008 -0.04 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry></collision>
    <collision><origin xyz="0.00275 -0.0125 -0.005" rpy="1.570796 0 -0.0599282" /><geometry><cylinder radius="0.0062" length="0.025045" /></geometry></collision>
    <collision><origin xyz="0.0035 0 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry></collision>
    <collision><origin xyz="0.002 -0.025 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry></collision>
  </link>
  <joint name="index_intermediate_joint" type="revolute">
    <parent link="index_proximal" />
    <child link="index_intermediate" />
    <origin xyz="-0.0025 -0.032 -0.001" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-0.04545" upper="1.56" effort="1" velocity="4.5" />
    <mimic joint="index_proximal_joint" multiplier="1.06399" offset="-0.04545" />
  </joint>
  <link name="index_tip" />
  <joint name="index_tip_joint" type="fixed">
    <parent link="index_intermediate" />
    <child link="index_tip" />
    <origin xyz="-0.0008 -0.045 -0.005" rpy="0 0 0" />
  </joint>
  <link name="middle_proximal">
    <inertial><origin xyz="0.00104 -0.01249 -0.006" rpy="0 0 0" /><mass value="0.004" /><inertia ixx="5.266e-07" ixy="1.9e-08" ixz="0.0" iyy="1.381e-07" iyz="0.0" izz="5.638e-07" /></inertial>
    <visual><origin xyz="-0.001 -0.014 -0.006" rpy="1.570796 0 0.1418971" /><geometry><cylinder radius="0.007" length="0.0282843" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="-0.003 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.001 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.00325 -0.014 -0.006" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.007" length="0.0280401" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.004 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0025 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="-0.001 -0.014 -0.006" rpy="1.570796 0 0.1418971" /><geometry><cylinder radius="0.007" length="0.0282843" /></geometry></collision>
    <collision><origin xyz="-0.003 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.001 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.00325 -0.014 -0.006" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.007" length="0.0280401" /></geometry></collision>
    <collision><origin xyz="0.004 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.0025 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
  </link>
  <joint name="middle_proximal_joint" type="revolute">
    <parent link="hand_base_link" />
    <child link="middle_proximal" />
    <origin xyz="0.0003 -0.1371 0.0129" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="0.0" upper="1.47" effort="1" velocity="4.5" />
  </joint>
  <link name="middle_intermediate">
    <inertial><origin xyz="0.00193 -0.02 -0.005" rpy="0 0 0" /><mass value="0.005" /><inertia ixx="1.0384e-06" ixy="-8.72e-08" ixz="0.0" iyy="9.96e-08" iyz="0.0" izz="1.0505e-06" /></inertial>
    <visual><origin xyz="-0.0004 -0.036 -0.005" rpy="1.570796 0 -0.0570808" /><geometry><cylinder radius="0.0052" length="0.0140228" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0 -0.029 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="-0.0008 -0.043 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0.00275 -0.014 -0.005" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.0062" length="0.0280401" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0035 0 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.002 -0.028 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="-0.0004 -0.036 -0.005" rpy="1.570796 0 -0.0570808" /><geometry><cylinder radius="0.0052" length="0.0140228" /></geometry></collision>
    <collision><origin xyz="0 -0.029 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry></collision>
    <collision><origin xyz="-0.0008 -0.043 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry></collision>
    <collision><origin xyz="0.00275 -0.014 -0.005" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.0062" length="0.0280401" /></geometry></collision>
    <collision><origin xyz="0.0035 0 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry></collision>
    <collision><origin xyz="0.002 -0.028 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry></collision>
  </link>
  <joint name="middle_intermediate_joint" type="revolute">
    <parent link="middle_proximal" />
    <child link="middle_intermediate" />
    <origin xyz="-0.0025 -0.032 -0.001" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-0.04545" upper="1.56" effort="1" velocity="4.5" />
    <mimic joint="middle_proximal_joint" multiplier="1.06399" offset="-0.04545" />
  </joint>
  <link name="middle_tip" />
  <joint name="middle_tip_joint" type="fixed">
    <parent link="middle_intermediate" />
    <child link="middle_tip" />
    <origin xyz="-0.0008 -0.048 -0.005" rpy="0 0 0" />
  </joint>
  <link name="ring_proximal">
    <inertial><origin xyz="0.00104 -0.01249 -0.006" rpy="0 0 0" /><mass value="0.004" /><inertia ixx="5.266e-07" ixy="1.9e-08" ixz="0.0" iyy="1.381e-07" iyz="0.0" izz="5.638e-07" /></inertial>
    <visual><origin xyz="-0.001 -0.014 -0.006" rpy="1.570796 0 0.1418971" /><geometry><cylinder radius="0.007" length="0.0282843" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="-0.003 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.001 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.00325 -0.014 -0.006" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.007" length="0.0280401" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.004 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0025 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="-0.001 -0.014 -0.006" rpy="1.570796 0 0.1418971" /><geometry><cylinder radius="0.007" length="0.0282843" /></geometry></collision>
    <collision><origin xyz="-0.003 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.001 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.00325 -0.014 -0.006" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.007" length="0.0280401" /></geometry></collision>
    <collision><origin xyz="0.004 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.0025 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
  </link>
  <joint name="ring_proximal_joint" type="revolute">
    <parent link="hand_base_link" />
    <child link="ring_proximal" />
    <origin xyz="0.0003 -0.1369 -0.0063" rpy="0.0523599 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="0.0" upper="1.47" effort="1" velocity="4.5" />
  </joint>
  <link name="ring_intermediate">
    <inertial><origin xyz="0.00189 -0.0185 -0.005" rpy="0 0 0" /><mass value="0.005" /><inertia ixx="9.24e-07" ixy="-8.4e-08" ixz="0.0" iyy="9.94e-08" iyz="0.0" izz="9.364e-07" /></inertial>
    <visual><origin xyz="-0.0004 -0.033 -0.005" rpy="1.570796 0 -0.0570808" /><geometry><cylinder radius="0.0052" length="0.0140228" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0 -0.026 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="-0.0008 -0.04 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0.00275 -0.0125 -0.005" rpy="1.570796 0 -0.0599282" /><geometry><cylinder radius="0.0062" length="0.025045" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0035 0 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.002 -0.025 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="-0.0004 -0.033 -0.005" rpy="1.570796 0 -0.0570808" /><geometry><cylinder radius="0.0052" length="0.0140228" /></geometry></collision>
    <collision><origin xyz="0 -0.026 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry></collision>
    <collision><origin xyz="-0.0008 -0.04 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry></collision>
    <collision><origin xyz="0.00275 -0.0125 -0.005" rpy="1.570796 0 -0.0599282" /><geometry><cylinder radius="0.0062" length="0.025045" /></geometry></collision>
    <collision><origin xyz="0.0035 0 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry></collision>
    <collision><origin xyz="0.002 -0.025 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry></collision>
  </link>
  <joint name="ring_intermediate_joint" type="revolute">
    <parent link="ring_proximal" />
    <child link="ring_intermediate" />
    <origin xyz="-0.0025 -0.032 -0.001" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-0.04545" upper="1.56" effort="1" velocity="4.5" />
    <mimic joint="ring_proximal_joint" multiplier="1.06399" offset="-0.04545" />
  </joint>
  <link name="ring_tip" />
  <joint name="ring_tip_joint" type="fixed">
    <parent link="ring_intermediate" />
    <child link="ring_tip" />
    <origin xyz="-0.0008 -0.045 -0.005" rpy="0 0 0" />
  </joint>
  <link name="pinky_proximal">
    <inertial><origin xyz="0.00104 -0.01249 -0.006" rpy="0 0 0" /><mass value="0.004" /><inertia ixx="5.266e-07" ixy="1.9e-08" ixz="0.0" iyy="1.381e-07" iyz="0.0" izz="5.638e-07" /></inertial>
    <visual><origin xyz="-0.001 -0.014 -0.006" rpy="1.570796 0 0.1418971" /><geometry><cylinder radius="0.007" length="0.0282843" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="-0.003 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.001 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.00325 -0.014 -0.006" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.007" length="0.0280401" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.004 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0025 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="-0.001 -0.014 -0.006" rpy="1.570796 0 0.1418971" /><geometry><cylinder radius="0.007" length="0.0282843" /></geometry></collision>
    <collision><origin xyz="-0.003 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.001 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.00325 -0.014 -0.006" rpy="1.570796 0 -0.0535203" /><geometry><cylinder radius="0.007" length="0.0280401" /></geometry></collision>
    <collision><origin xyz="0.004 0 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
    <collision><origin xyz="0.0025 -0.028 -0.006" rpy="0 0 0" /><geometry><sphere radius="0.007" /></geometry></collision>
  </link>
  <joint name="pinky_proximal_joint" type="revolute">
    <parent link="hand_base_link" />
    <child link="pinky_proximal" />
    <origin xyz="0.0003 -0.1357 -0.0255" rpy="0.1047198 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="0.0" upper="1.47" effort="1" velocity="4.5" />
  </joint>
  <link name="pinky_intermediate">
    <inertial><origin xyz="0.00175 -0.01453 -0.005" rpy="0 0 0" /><mass value="0.005" /><inertia ixx="6.547e-07" ixy="-7.47e-08" ixz="0.0" iyy="9.87e-08" iyz="0.0" izz="6.68e-07" /></inertial>
    <visual><origin xyz="-0.0004 -0.025 -0.005" rpy="1.570796 0 -0.0570808" /><geometry><cylinder radius="0.0052" length="0.0140228" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0 -0.018 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="-0.0008 -0.032 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry><material name="colour_292b30ff"><color rgba="0.16 0.17 0.19 1" /></material></visual>
    <visual><origin xyz="0.00275 -0.0085 -0.005" rpy="1.570796 0 -0.0880074" /><geometry><cylinder radius="0.0062" length="0.017066" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.0035 0 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <visual><origin xyz="0.002 -0.017 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry><material name="colour_ebebe6ff"><color rgba="0.92 0.92 0.9 1" /></material></visual>
    <collision><origin xyz="-0.0004 -0.025 -0.005" rpy="1.570796 0 -0.0570808" /><geometry><cylinder radius="0.0052" length="0.0140228" /></geometry></collision>
    <collision><origin xyz="0 -0.018 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry></collision>
    <collision><origin xyz="-0.0008 -0.032 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0052" /></geometry></collision>
    <collision><origin xyz="0.00275 -0.0085 -0.005" rpy="1.570796 0 -0.0880074" /><geometry><cylinder radius="0.0062" length="0.017066" /></geometry></collision>
    <collision><origin xyz="0.0035 0 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry></collision>
    <collision><origin xyz="0.002 -0.017 -0.005" rpy="0 0 0" /><geometry><sphere radius="0.0062" /></geometry></collision>
  </link>
  <joint name="pinky_intermediate_joint" type="revolute">
    <parent link="pinky_proximal" />
    <child link="pinky_intermediate" />
    <origin xyz="-0.0025 -0.032 -0.001" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-0.04545" upper="1.56" effort="1" velocity="4.5" />
    <mimic joint="pinky_proximal_joint" multiplier="1.06399" offset="-0.04545" />
  </joint>
  <link name="pinky_tip" />
  <joint name="pinky_tip_joint" type="fixed">
    <parent link="pinky_intermediate" />
    <child link="pinky_tip" />
    <origin xyz="-0.0008 -0.037 -0.005" rpy="0 0 0" />
  </joint>
</robot>
