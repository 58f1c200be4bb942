MotorCmd[] cmds
