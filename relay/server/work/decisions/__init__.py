"""The decisions on rounds and councils, with the advice that awaits one."""
