from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Nothing(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Run(_message.Message):
    __slots__ = ("id", "settings_yaml", "task_spec_json", "replay_address", "cursor", "step", "episodes", "updates", "checkpoint_step", "actors", "has_learner", "evaluations_pending", "metrics_json", "ended", "failure", "learner_waiting", "warning")
    ID_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_YAML_FIELD_NUMBER: _ClassVar[int]
    TASK_SPEC_JSON_FIELD_NUMBER: _ClassVar[int]
    REPLAY_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_STEP_FIELD_NUMBER: _ClassVar[int]
    ACTORS_FIELD_NUMBER: _ClassVar[int]
    HAS_LEARNER_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_PENDING_FIELD_NUMBER: _ClassVar[int]
    METRICS_JSON_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    LEARNER_WAITING_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    id: str
    settings_yaml: str
    task_spec_json: str
    replay_address: str
    cursor: int
    step: int
    episodes: int
    updates: int
    checkpoint_step: int
    actors: int
    has_learner: bool
    evaluations_pending: int
    metrics_json: str
    ended: bool
    failure: Failure
    learner_waiting: float
    warning: str
    def __init__(self, id: _Optional[str] = ..., settings_yaml: _Optional[str] = ..., task_spec_json: _Optional[str] = ..., replay_address: _Optional[str] = ..., cursor: _Optional[int] = ..., step: _Optional[int] = ..., episodes: _Optional[int] = ..., updates: _Optional[int] = ..., checkpoint_step: _Optional[int] = ..., actors: _Optional[int] = ..., has_learner: _Optional[bool] = ..., evaluations_pending: _Optional[int] = ..., metrics_json: _Optional[str] = ..., ended: _Optional[bool] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., learner_waiting: _Optional[float] = ..., warning: _Optional[str] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("kind", "message", "epoch")
    KIND_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    kind: str
    message: str
    epoch: int
    def __init__(self, kind: _Optional[str] = ..., message: _Optional[str] = ..., epoch: _Optional[int] = ...) -> None: ...

class Identity(_message.Message):
    __slots__ = ("name", "seed")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    name: str
    seed: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., seed: _Optional[_Iterable[int]] = ...) -> None: ...

class Version(_message.Message):
    __slots__ = ("epoch", "serial")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    serial: int
    def __init__(self, epoch: _Optional[int] = ..., serial: _Optional[int] = ...) -> None: ...

class Presence(_message.Message):
    __slots__ = ("actor", "version", "evaluating")
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    EVALUATING_FIELD_NUMBER: _ClassVar[int]
    actor: str
    version: Version
    evaluating: int
    def __init__(self, actor: _Optional[str] = ..., version: _Optional[_Union[Version, _Mapping]] = ..., evaluating: _Optional[int] = ...) -> None: ...

class Orders(_message.Message):
    __slots__ = ("publication", "evaluation", "collected", "ended")
    PUBLICATION_FIELD_NUMBER: _ClassVar[int]
    EVALUATION_FIELD_NUMBER: _ClassVar[int]
    COLLECTED_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    publication: Publication
    evaluation: Evaluation
    collected: bool
    ended: bool
    def __init__(self, publication: _Optional[_Union[Publication, _Mapping]] = ..., evaluation: _Optional[_Union[Evaluation, _Mapping]] = ..., collected: _Optional[bool] = ..., ended: _Optional[bool] = ...) -> None: ...

class Publication(_message.Message):
    __slots__ = ("version", "weights", "selection", "epsilon", "updates")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    version: Version
    weights: bytes
    selection: _containers.RepeatedScalarFieldContainer[float]
    epsilon: float
    updates: int
    def __init__(self, version: _Optional[_Union[Version, _Mapping]] = ..., weights: _Optional[bytes] = ..., selection: _Optional[_Iterable[float]] = ..., epsilon: _Optional[float] = ..., updates: _Optional[int] = ...) -> None: ...

class Evaluation(_message.Message):
    __slots__ = ("step", "weights", "seed", "episodes", "epoch")
    STEP_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    step: int
    weights: bytes
    seed: _containers.RepeatedScalarFieldContainer[int]
    episodes: int
    epoch: int
    def __init__(self, step: _Optional[int] = ..., weights: _Optional[bytes] = ..., seed: _Optional[_Iterable[int]] = ..., episodes: _Optional[int] = ..., epoch: _Optional[int] = ...) -> None: ...

class EvaluationResult(_message.Message):
    __slots__ = ("epoch", "step", "members_json")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_JSON_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    step: int
    members_json: str
    def __init__(self, epoch: _Optional[int] = ..., step: _Optional[int] = ..., members_json: _Optional[str] = ...) -> None: ...

class Attachment(_message.Message):
    __slots__ = ("epoch", "has_checkpoint", "segments", "cursor")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    HAS_CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    has_checkpoint: bool
    segments: _containers.RepeatedScalarFieldContainer[str]
    cursor: int
    def __init__(self, epoch: _Optional[int] = ..., has_checkpoint: _Optional[bool] = ..., segments: _Optional[_Iterable[str]] = ..., cursor: _Optional[int] = ...) -> None: ...

class FileRequest(_message.Message):
    __slots__ = ("epoch", "name")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    name: str
    def __init__(self, epoch: _Optional[int] = ..., name: _Optional[str] = ...) -> None: ...

class Piece(_message.Message):
    __slots__ = ("epoch", "name", "data", "commit")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    name: str
    data: bytes
    commit: Commit
    def __init__(self, epoch: _Optional[int] = ..., name: _Optional[str] = ..., data: _Optional[bytes] = ..., commit: _Optional[_Union[Commit, _Mapping]] = ...) -> None: ...

class Commit(_message.Message):
    __slots__ = ("segments", "cursor", "serial")
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    segments: _containers.RepeatedScalarFieldContainer[str]
    cursor: int
    serial: int
    def __init__(self, segments: _Optional[_Iterable[str]] = ..., cursor: _Optional[int] = ..., serial: _Optional[int] = ...) -> None: ...

class Score(_message.Message):
    __slots__ = ("member", "steps", "task_return", "bonus")
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    TASK_RETURN_FIELD_NUMBER: _ClassVar[int]
    BONUS_FIELD_NUMBER: _ClassVar[int]
    member: int
    steps: int
    task_return: float
    bonus: float
    def __init__(self, member: _Optional[int] = ..., steps: _Optional[int] = ..., task_return: _Optional[float] = ..., bonus: _Optional[float] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("epoch", "serial", "scores", "weights", "diagnostics", "seconds", "seconds_waiting")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_WAITING_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    serial: int
    scores: _containers.RepeatedCompositeFieldContainer[Score]
    weights: bytes
    diagnostics: bytes
    seconds: float
    seconds_waiting: float
    def __init__(self, epoch: _Optional[int] = ..., serial: _Optional[int] = ..., scores: _Optional[_Iterable[_Union[Score, _Mapping]]] = ..., weights: _Optional[bytes] = ..., diagnostics: _Optional[bytes] = ..., seconds: _Optional[float] = ..., seconds_waiting: _Optional[float] = ...) -> None: ...

class Instruction(_message.Message):
    __slots__ = ("collected", "save", "ended", "actors", "steps_to_evaluation")
    COLLECTED_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    ACTORS_FIELD_NUMBER: _ClassVar[int]
    STEPS_TO_EVALUATION_FIELD_NUMBER: _ClassVar[int]
    collected: bool
    save: bool
    ended: bool
    actors: int
    steps_to_evaluation: int
    def __init__(self, collected: _Optional[bool] = ..., save: _Optional[bool] = ..., ended: _Optional[bool] = ..., actors: _Optional[int] = ..., steps_to_evaluation: _Optional[int] = ...) -> None: ...
