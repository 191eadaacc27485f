"""The coordinator's gauges give the last evaluation's diagnostics."""

from demar_coordinator.gauges import RunGauges
from served_coordinator import ServedCoordinator


def test_diagnostics_follow_the_last_row_and_steering_starts_from_the_settings(tmp_path):
    with ServedCoordinator(tmp_path) as served:

        def read():
            gauges = RunGauges(served.run, served.service.roster).collect()
            return {sample.name: sample.value for gauge in gauges for sample in gauge.samples}

        assert (read()["demar_regularizer"], read()["demar_mixer_subset"]) == (0.002, 2)
        assert "demar_q_true" not in read()
        row = {"q_estimate": 9.0, "q_true": -3.0, "q_out_of_range": 1, "regularizer": 0.5}
        served.run.coordinator.history += [{"step": 1, "q_true": 7.0}, {"step": 2} | row]
        assert {name: read()[f"demar_{name}"] for name in row} == row
