"""What all the algorithms share: settings, the worker, and loading results."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from sicmix.errors import InputError
from sicmix.reporting import describe_epoch
from sicmix.settings import Settings, flag
from sicmix_plugin import ICON, worker
from sicmix_plugin.processing.parameters import Values, described, parameter_for, value_of


class CommandAlgorithm(QgsProcessingAlgorithm):
    """A subclass's docstring is its help text."""

    command: ClassVar[str]  # also the algorithm's id
    title: ClassVar[str]
    settings: ClassVar[type[Settings]]

    def inputs(self) -> list[QgsProcessingParameterDefinition]:
        raise NotImplementedError

    def destination(self) -> QgsProcessingParameterDefinition:
        """The parameter OUTPUT. Further outputs are added here too."""
        raise NotImplementedError

    def input_arguments(self, values: Values, context: QgsProcessingContext) -> list[str]:
        """Runs in the main thread, where the project's layers may be touched."""
        raise NotImplementedError

    def finish(self, result: dict[str, Any], context: QgsProcessingContext) -> Values:
        """The outputs besides OUTPUT."""
        return {}

    def name(self) -> str:
        return self.command

    def displayName(self) -> str:
        return self.title

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def shortDescription(self) -> str:
        return self._paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(self._paragraphs())

    def createInstance(self) -> CommandAlgorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        overwrite = QgsProcessingParameterBoolean("OVERWRITE", "Replace an earlier result", False)
        for parameter in (
            *self.inputs(),
            *(parameter_for(*pair) for pair in self.settings.described().items()),
            described(overwrite, "A folder that SICMix did not make is never replaced."),
            self.destination(),
        ):
            self.addParameter(parameter)

    def checkParameterValues(
        self, values: Values, context: QgsProcessingContext
    ) -> tuple[bool, str]:
        valid, message = super().checkParameterValues(values, context)
        if not valid:
            return valid, message
        try:
            self.settings(**self._chosen(values, context))
            worker.interpreter()
        except (InputError, worker.WorkerError) as error:
            return False, str(error)
        return True, ""

    def prepareAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self._arguments = [self.command, *self.input_arguments(values, context)]
        return True

    def processAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if self.parameterDefinition("OUTPUT").type() == "rasterDestination":
            out = self.parameterAsOutputLayer(values, "OUTPUT", context)
        else:
            out = self.parameterAsFileOutput(values, "OUTPUT", context)
        arguments = [*self._arguments, f"--out={out}"]
        chosen = self._chosen(values, context)
        chosen["overwrite"] = self.parameterAsBoolean(values, "OVERWRITE", context)
        for name, value in chosen.items():
            if value is not False:
                arguments.append(flag(name) if value is True else f"{flag(name)}={value}")

        feedback.pushCommandInfo(" ".join(["sicmix", *arguments]))
        try:
            outcome = worker.run(arguments, partial(self._relay, feedback), feedback.isCanceled)
        except worker.WorkerError as error:
            raise QgsProcessingException(str(error)) from None
        feedback.pushInfo(outcome["message"])
        return {"OUTPUT": out, **self.finish(outcome["result"], context)}

    def _chosen(self, values: Values, context: QgsProcessingContext) -> Values:
        settings = self.settings.described().items()
        chosen = {
            name: value_of(self, name, setting, values, context) for name, setting in settings
        }
        return {name: value for name, value in chosen.items() if value is not None}

    def _paragraphs(self) -> list[str]:
        return [" ".join(text.split()) for text in (type(self).__doc__ or "").split("\n\n")]

    def _relay(self, feedback: QgsProcessingFeedback, event: worker.Event) -> None:
        if event["event"] == "progress":
            feedback.setProgress(100 * event["fraction"])
            if event["stage"] != getattr(self, "_stage", None):
                self._stage = event["stage"]
                feedback.setProgressText(event["stage"])
        elif event["event"] == "metrics":
            feedback.pushInfo(describe_epoch(event["values"]))
        elif event["event"] == "warning":
            feedback.pushWarning(event["message"])
