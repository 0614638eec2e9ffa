from tenants.models.connections import Connection
from tenants.models.coordination import Lease, Throttle
from tenants.models.ledger import Charge, ErasedSpend
from tenants.models.outbox import Notice
from tenants.models.problems import Problem
from tenants.models.teams import Member, Role, TeamLink
from tenants.models.tenant import Credential, Invite, Tenant

__all__ = [
    "Charge",
    "Connection",
    "Credential",
    "ErasedSpend",
    "Invite",
    "Lease",
    "Member",
    "Notice",
    "Problem",
    "Role",
    "TeamLink",
    "Tenant",
    "Throttle",
]
