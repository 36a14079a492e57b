"""What all routes share. A request meets `gateway`, then `access`, then `forms`, and is answered by `envelope`."""
