"""Who may be where: tenants, machines, rooms, invitations and presence."""
