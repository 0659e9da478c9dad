"""Warning a window that another agent has changed, or claimed, a file that it has changed."""
