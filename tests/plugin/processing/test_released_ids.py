from tests.support import check_released


def algorithms(provider):
    for algorithm in provider.algorithms():
        outputs = [f"->{output.name()}" for output in algorithm.outputDefinitions()]
        yield algorithm.id(), [p.name() for p in algorithm.parameterDefinitions()] + outputs


def test_the_algorithms_their_parameters_and_their_outputs(provider):
    check_released("processing", dict(algorithms(provider)))
