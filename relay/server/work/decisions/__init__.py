"""The decisions on threads, rounds and councils, with the advice that awaits one."""
