"""Roles, resources and row conditions, for apps that have outgrown a predicate."""

from pywebmcp.permissions._grants import Grant, allow, deny
from pywebmcp.permissions._policy import Decision, Policy
from pywebmcp.permissions._resources import Action, Group, Resource, ResourceAction

__all__ = ["Action", "Decision", "Grant", "Group", "Policy", "Resource", "ResourceAction", "allow", "deny"]
