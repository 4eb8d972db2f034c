"""What selection and asynchronous rounds must agree with."""

from reminder_runtime.api.job.fields import JobFields
from reminder_runtime.api.job.rules.cel import MIN_CONTRIBUTORS, MODEL, NOISED_BY
from reminder_runtime.api.rules import rule

_IS_ASYNCHRONOUS = "self.?training.?asynchronous.hasValue()"
_HAS_BUFFER = "self.?training.?asynchronous.?buffer.hasValue()"


class ParticipationRules(JobFields):
    @rule(
        f"!has(self.clients.perRound) || self.clients.perRound >= {MIN_CONTRIBUTORS}",
        "clients.perRound cannot be less than privacy.minContributors",
    )
    def _enough_are_picked(self) -> bool:
        return self.clients.per_round is None or self.clients.per_round >= self.privacy.min_contributors

    @rule(
        f"!{_HAS_BUFFER} || (self.training.asynchronous.buffer >= {MIN_CONTRIBUTORS}"
        " && self.training.asynchronous.buffer >= self.clients.?min.orValue(1)"
        " && self.training.asynchronous.buffer <= self.clients.?perRound.orValue(10000))",
        "training.asynchronous.buffer must be at least privacy.minContributors and clients.min, "
        "and at most clients.perRound",
    )
    def _the_buffer_can_make_a_round(self) -> bool:
        least = max(self.privacy.min_contributors, self.clients.min or 1)
        return self.buffer is None or least <= self.buffer <= (self.clients.per_round or self.buffer)

    @rule(
        f"{MODEL} != 'glore' || !(has(self.clients.perRound) || {_IS_ASYNCHRONOUS})",
        "model: glore adds up all sites' rows at one model; "
        "remove clients.perRound and training.asynchronous",
    )
    def _glore_hears_from_all(self) -> bool:
        return not self.task.is_glore or not (self.clients.per_round or self.training.asynchronous)

    @rule(
        f"{NOISED_BY} == 'client'"
        f" || (!{_IS_ASYNCHRONOUS} && self.clients.?selection.orValue('random') == 'random')",
        "noisedBy: keyholder cannot hide a site whose data bears on who takes part; "
        "use selection: random without training.asynchronous, or noisedBy: client",
    )
    def _turns_do_not_depend_on_unnoised_data(self) -> bool:
        is_blind = self.clients.selection == "random" and not self.training.asynchronous
        return self.privacy.differential.noised_by == "client" or is_blind
