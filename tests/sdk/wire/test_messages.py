import pkgutil
from importlib import import_module

import pytest

import seqbits.parameters
import seqbits.v1
from seqbits.parameters import Parameters
from seqbits.parameters.classify import KmerParameters
from seqbits.v1 import classify_pb2
from seqbits.wire.messages import to_message


def modules_of(package):
    return [
        import_module(f"{package.__name__}.{m.name}")
        for m in pkgutil.iter_modules(package.__path__)
    ]


MESSAGES = {
    name: message
    for module in modules_of(seqbits.v1)
    if hasattr(module, "DESCRIPTOR")
    for name, message in module.DESCRIPTOR.message_types_by_name.items()
}
MESSAGES["ConvertParameters"] = MESSAGES["ConvertHeader"]
MESSAGES["RemoveParameters"] = MESSAGES["RemoveReferencesRequest"]
CLASSES = {
    name: kind
    for module in modules_of(seqbits.parameters)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and issubclass(kind, Parameters)
}
SENT = sorted(CLASSES.keys() & MESSAGES.keys())


def test_each_class_is_sent_or_is_part_of_one_that_is_or_holds_the_clients_own_options():
    parts = {base.__name__ for name in SENT for base in CLASSES[name].__mro__}
    assert [name for name in CLASSES if name not in parts and not name.endswith("Options")] == []


@pytest.mark.parametrize("name", SENT)
def test_a_class_and_its_message_have_the_same_fields(name):
    assert set(CLASSES[name].model_fields) == set(MESSAGES[name].fields_by_name)


@pytest.mark.parametrize("name", SENT)
def test_zero_and_false_are_not_mistaken_for_unset(name):
    """Protobuf sends no zero, unless the field is `optional`; the default would take its place."""
    for field in MESSAGES[name].fields:
        declared = CLASSES[name].model_fields[field.name]
        if declared.annotation in (bool, int, float) and not field.has_presence:
            assert declared.is_required() or not declared.default, field.name


def test_an_option_that_the_message_lacks_is_an_error():
    class Newer(Parameters):
        k: int = 3
        spaced: bool | None = None

    with pytest.raises(KeyError, match="spaced"):
        to_message(Newer(), classify_pb2.KmerParameters)


def test_a_subclass_keeps_its_own_options_on_the_client():
    class KmerOptions(KmerParameters):
        plot: bool = True

    assert to_message(KmerOptions(k=3), classify_pb2.KmerParameters).k == 3
