"""What pymunk's public API lacks for bodies, shapes and joints."""

import weakref
from typing import Any

import pymunk
from pymunk._chipmunk_cffi import ffi, lib


def is_in_space(part: Any) -> bool:
    """A joint has no `space`, and pymunk 6 copies all joints to list them."""
    if isinstance(part, pymunk.Constraint):
        return bool(lib.cpConstraintGetSpace(part._constraint))
    return part.space is not None


def wake_around(body: pymunk.Body) -> None:
    """Wake a body's group, or whatever sleeps against a static one."""
    if body.body_type == pymunk.Body.STATIC:
        lib.cpBodyActivateStatic(body._body, ffi.NULL)
    else:
        body.activate()


def set_body_type(body: pymunk.Body, body_type: int) -> None:
    """pymunk 7 refuses it because of joints that are not even in the space."""
    lib.cpBodySetType(body._body, body_type)


def free_before_its_body(shape: pymunk.Shape) -> None:
    """pymunk 6's finaliser for a shape reads its body, which the collector may have freed first."""
    if shape.body is not None:
        weakref.finalize(shape, id, shape.body._body).atexit = False
