"""What local layers, fine-tuning and a student need of the rest of a job."""

from reminder_runtime.api.job.fields import JobFields
from reminder_runtime.api.job.rules.cel import MODEL
from reminder_runtime.api.personalization import Personalization
from reminder_runtime.api.rules import rule

_SETTINGS = "dyn(self).?training.?personalization"
_NO_LOCAL_LAYERS = f"size({_SETTINGS}.?localLayers.orValue([])) == 0"


class PersonalizationRules(JobFields):
    @rule(
        f"{_NO_LOCAL_LAYERS} || !dyn(self).?defense.?validation.hasValue()",
        "defense.validation needs a whole model, and localLayers stay at the sites; remove one of them",
    )
    def _local_layers_need_no_yardstick(self) -> bool:
        return not self.training.personalization.local_layers or self.defense.validation is None

    @rule(
        f"{_NO_LOCAL_LAYERS} || !dyn(self).?training.?warmStart.hasValue()",
        "warmStart loads a whole model at the keyholder, and localLayers stay at the sites; remove one",
    )
    def _local_layers_start_fresh(self) -> bool:
        return not self.training.personalization.local_layers or self.training.warm_start is None

    @rule(
        f"{_NO_LOCAL_LAYERS} || !dyn(self).?training.?earlyStopping.hasValue()",
        "earlyStopping goes back to the best round, and sites keep only their latest localLayers; remove one",
    )
    def _local_layers_cannot_go_back(self) -> bool:
        return not self.training.personalization.local_layers or self.training.early_stopping is None

    @rule(
        f"{MODEL} != 'glore' || ({_NO_LOCAL_LAYERS}"
        f" && !{_SETTINGS}.?fineTune.hasValue() && !{_SETTINGS}.?distill.hasValue())",
        "model: glore is one exact fit to all rows, so it cannot be personalized; use model: linear",
    )
    def _glore_is_the_same_everywhere(self) -> bool:
        return not self.task.is_glore or self.training.personalization == Personalization()

    @rule(
        f"{MODEL} != 'linear' || !{_SETTINGS}.?distill.hasValue()",
        "no model is smaller than model: linear; remove distill, or use model: mlp or similarity",
    )
    def _a_student_is_smaller(self) -> bool:
        table = self.task.table
        return table is None or table.model != "linear" or self.training.personalization.distill is None

    @rule(
        f"has(self.task.table) || !{_SETTINGS}.?distill.?width.hasValue()",
        "distill.width needs a table task; in a python task, student() sets the size",
    )
    def _only_a_table_student_has_a_width(self) -> bool:
        distill = self.training.personalization.distill
        return self.task.table is not None or distill is None or distill.width is None
