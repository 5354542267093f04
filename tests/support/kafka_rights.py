"""Access control lists on a real broker. Clients on its plain listener are all one anonymous user."""

import asyncio
from contextlib import contextmanager

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.protocol.admin import CreateAclsRequest, DeleteAclsRequest

# A resource is open until some entry names it.
AUTHORIZER = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "allow.everyone.if.no.acl.found": "true",
}

_RESOURCES = {"topic": 2, "group": 3, "cluster": 4}
_OPERATIONS = {"All": 2, "Read": 3, "Write": 4, "Create": 5, "Describe": 8}
_LITERAL, _PREFIXED = 3, 4
_DENY, _ALLOW = 2, 3


def _change(servers, request, permission, operation, resource, name):
    """A name that ends in a dot is a prefix."""
    pattern = _PREFIXED if name.endswith(".") else _LITERAL
    entry = (_RESOURCES[resource], name, pattern, "User:*", "*", _OPERATIONS[operation], permission)

    async def send():
        admin = AIOKafkaAdminClient(bootstrap_servers=servers)
        await admin.start()
        try:
            _, [result] = (await admin._send_request(request(*entry))).to_object().values()
            assert not result["error_code"], result
        finally:
            await admin.close()

    asyncio.run(send())


def allow(servers, operation, resource, name):
    _change(servers, CreateAclsRequest, _ALLOW, operation, resource, name)


def reserve_creation(servers):
    """The right to create on the cluster would override a topic's own entries."""
    allow(servers, "All", "cluster", "kafka-cluster")
    _change(servers, CreateAclsRequest, _DENY, "Create", "cluster", "kafka-cluster")


@contextmanager
def denied(servers, operation, resource, name):
    _change(servers, CreateAclsRequest, _DENY, operation, resource, name)
    try:
        yield
    finally:
        _change(servers, DeleteAclsRequest, _DENY, operation, resource, name)


def grant_what_the_manual_lists(servers, prefix):
    for operation in ("Create", "Read", "Write"):
        allow(servers, operation, "topic", f"{prefix}.")
    allow(servers, "Read", "group", f"{prefix}.")
