"""Requests and responses of spiders other than the generic one."""
