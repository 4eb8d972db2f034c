"""Which tasks, defences and protections go together."""

from typing import Final

from reminder_runtime.api.job.fields import JobFields
from reminder_runtime.api.job.rules.cel import ENCRYPTION, LEVEL, MIN_CONTRIBUTORS, MODEL, NOISED_BY, RULE
from reminder_runtime.api.optimization import Algorithm, RateSchedule, ServerOptimizer
from reminder_runtime.api.rules import rule

# glore counts a site in full or not at all, so a rule that only lowers a weight would let an attacker in.
_RULES_FOR_GLORE: Final = ["auto", "fedavg", "misconduct", "reminder", "krum", "multiKrum"]


class MethodRules(JobFields):
    @rule(
        f"{RULE} != 'krum' || {MIN_CONTRIBUTORS} == 1",
        "krum reveals one site's update; use multiKrum, or set privacy.minContributors to 1",
    )
    def _krum_may_choose_one(self) -> bool:
        return self.defense.rule != "krum" or self.privacy.min_contributors == 1

    # A table model's size is known only after a survey, which spends privacy budget.
    @rule(
        f"!has(self.task.table) || {ENCRYPTION} != 'masking'",
        "encryption: masking is for a python task's large model; a table task needs encryption: ckks",
    )
    def _masked_models_are_large(self) -> bool:
        return self.task.table is None or self.privacy.encryption != "masking"

    @rule(
        f"!self.?defense.?keep.hasValue() || self.defense.keep >= {MIN_CONTRIBUTORS}",
        "defense.keep cannot be less than privacy.minContributors",
    )
    def _enough_are_kept(self) -> bool:
        return self.defense.keep is None or self.defense.keep >= self.privacy.min_contributors

    @rule(
        f"!self.?defense.?maxLoss.hasValue() || (has(self.defense.validation) && {ENCRYPTION} == 'none')",
        "defense.maxLoss needs defense.validation and privacy.encryption: none",
    )
    def _losses_can_be_measured(self) -> bool:
        can_measure = self.defense.validation is not None and self.privacy.encryption == "none"
        return self.defense.max_loss is None or can_measure

    @rule(
        f"{MODEL} != 'glore' || {RULE} in {_RULES_FOR_GLORE}",
        f"model: glore needs a rule that leaves sites out; use one of {', '.join(_RULES_FOR_GLORE)}",
    )
    def _glore_has_a_rule_that_rejects(self) -> bool:
        return not self.task.is_glore or self.defense.rule in _RULES_FOR_GLORE

    # On plain updates it gives each coordinate's peak, and intervals made from that would be false.
    @rule(
        f"{MODEL} != 'glore' || {RULE} != 'reminder' || {ENCRYPTION} != 'none'",
        "without encryption the rule reminder gives no sum, which glore needs; use auto or misconduct",
    )
    def _glore_gets_a_sum(self) -> bool:
        return not self.task.is_glore or self.defense.rule != "reminder" or self.privacy.encryption != "none"

    @rule(
        "!self.?defense.?detectors.hasValue() || !('consistency' in self.defense.detectors)"
        f" || {MODEL} == 'glore'",
        "the detector consistency needs model: glore; remove it from defense.detectors",
    )
    def _consistency_has_sums_to_check(self) -> bool:
        return "consistency" not in (self.defense.detectors or ()) or self.task.is_glore

    @rule(
        "self.?defense.?validation.hasValue() || (!self.?defense.?gamma.hasValue()"
        " && (!self.?defense.?detectors.hasValue() || !('performance' in self.defense.detectors)))",
        "the detector performance, and its gamma, need defense.validation",
    )
    def _performance_can_be_measured(self) -> bool:
        is_wanted = self.defense.gamma is not None or "performance" in (self.defense.detectors or ())
        return self.defense.validation is not None or not is_wanted

    @rule(
        f"{MODEL} != 'glore' || {LEVEL} != 'site'",
        "model: glore adds up rows, so it cannot hide a whole site; use level: record, or model: linear",
    )
    def _glore_protects_records(self) -> bool:
        return not self.task.is_glore or self.privacy.differential.level != "site"

    @rule(
        f"{NOISED_BY} == 'client' || {RULE} in ['auto', 'fedavg']",
        "noisedBy: keyholder cannot hide a rule that compares sites; use auto, or noisedBy: client",
    )
    def _weights_depend_on_one_site(self) -> bool:
        return self.privacy.differential.noised_by == "client" or self.defense.rule in ("auto", "fedavg")

    @rule(
        "has(self.task.table) || !(dyn(self).?training.?split.?groupColumn.hasValue()"
        " || dyn(self).?training.?split.?timeColumn.hasValue())",
        "training.split's columns need a table task; in a python task, define `groups` or `times`",
    )
    def _only_tables_have_columns(self) -> bool:
        return self.task.table is not None or not self.training.split.columns

    @rule(
        "!dyn(self).?report.?protectedColumn.hasValue()"
        " || self.task.?table.?kind.orValue('') == 'classification'",
        "report.protectedColumn needs a table task of kind: classification",
    )
    def _groups_have_an_f1(self) -> bool:
        has_classes = self.task.table is not None and self.task.table.kind == "classification"
        return has_classes or self.report.protected_column is None

    @rule(
        f"{MODEL} != 'glore' || ("
        "dyn(self).?training.?algorithm.?name.orValue('fedavg') == 'fedavg'"
        " && dyn(self).?training.?server.?name.orValue('sgd') == 'sgd'"
        " && !dyn(self).?training.?server.?learningRate.hasValue()"
        " && dyn(self).?training.?schedule.?name.orValue('constant') == 'constant'"
        " && dyn(self).?training.?schedule.?warmupRounds.orValue(0) == 0)",
        "model: glore takes Newton steps of its own; remove training.algorithm, server and schedule",
    )
    def _glore_has_no_optimizer(self) -> bool:
        chosen = self.training.algorithm, self.training.server, self.training.schedule
        return not self.task.is_glore or chosen == (Algorithm(), ServerOptimizer(), RateSchedule())
