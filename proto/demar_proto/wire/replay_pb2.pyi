from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Done(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class PermitRequest(_message.Message):
    __slots__ = ("actor", "wanted")
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    actor: str
    wanted: int
    def __init__(self, actor: _Optional[str] = ..., wanted: _Optional[int] = ...) -> None: ...

class Grant(_message.Message):
    __slots__ = ("episodes", "reason")
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    episodes: int
    reason: str
    def __init__(self, episodes: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class Renewal(_message.Message):
    __slots__ = ("actor",)
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    actor: str
    def __init__(self, actor: _Optional[str] = ...) -> None: ...

class Parcel(_message.Message):
    __slots__ = ("actor", "serial", "episodes", "last", "wanted")
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    actor: str
    serial: int
    episodes: bytes
    last: bool
    wanted: int
    def __init__(self, actor: _Optional[str] = ..., serial: _Optional[int] = ..., episodes: _Optional[bytes] = ..., last: _Optional[bool] = ..., wanted: _Optional[int] = ...) -> None: ...

class Acknowledgement(_message.Message):
    __slots__ = ("first", "granted")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    GRANTED_FIELD_NUMBER: _ClassVar[int]
    first: int
    granted: int
    def __init__(self, first: _Optional[int] = ..., granted: _Optional[int] = ...) -> None: ...

class Contents(_message.Message):
    __slots__ = ("episodes", "column_bytes", "updates")
    class Item(_message.Message):
        __slots__ = ("member", "steps", "terminated", "outcome")
        class OutcomeEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: float
            def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
        MEMBER_FIELD_NUMBER: _ClassVar[int]
        STEPS_FIELD_NUMBER: _ClassVar[int]
        TERMINATED_FIELD_NUMBER: _ClassVar[int]
        OUTCOME_FIELD_NUMBER: _ClassVar[int]
        member: int
        steps: int
        terminated: bool
        outcome: _containers.ScalarMap[str, float]
        def __init__(self, member: _Optional[int] = ..., steps: _Optional[int] = ..., terminated: _Optional[bool] = ..., outcome: _Optional[_Mapping[str, float]] = ...) -> None: ...
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    COLUMN_BYTES_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    episodes: _containers.RepeatedCompositeFieldContainer[Contents.Item]
    column_bytes: _containers.RepeatedScalarFieldContainer[int]
    updates: int
    def __init__(self, episodes: _Optional[_Iterable[_Union[Contents.Item, _Mapping]]] = ..., column_bytes: _Optional[_Iterable[int]] = ..., updates: _Optional[int] = ...) -> None: ...

class ReadRequest(_message.Message):
    __slots__ = ("cursor", "most")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    MOST_FIELD_NUMBER: _ClassVar[int]
    cursor: int
    most: int
    def __init__(self, cursor: _Optional[int] = ..., most: _Optional[int] = ...) -> None: ...

class Page(_message.Message):
    __slots__ = ("parcels", "firsts", "cursor", "wants_checkpoint")
    PARCELS_FIELD_NUMBER: _ClassVar[int]
    FIRSTS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    WANTS_CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    parcels: _containers.RepeatedScalarFieldContainer[bytes]
    firsts: _containers.RepeatedScalarFieldContainer[int]
    cursor: int
    wants_checkpoint: bool
    def __init__(self, parcels: _Optional[_Iterable[bytes]] = ..., firsts: _Optional[_Iterable[int]] = ..., cursor: _Optional[int] = ..., wants_checkpoint: _Optional[bool] = ...) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ("cursor", "finished")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    cursor: int
    finished: bool
    def __init__(self, cursor: _Optional[int] = ..., finished: _Optional[bool] = ...) -> None: ...
