groups:
  - name: demar
    rules:
      - alert: QDiverging
        expr: abs(demar_learner_q_tot) > 5 * demar_learner_q_bound
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Q is over five times any true value. If it is too high, find other settings with demar tune.

      - alert: QOutOfRange
        expr: demar_q_out_of_range == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Q is outside what the rewards allow. If it is too high, find other settings with demar tune.

      - alert: RunDiverged
        # The coordinator exits seconds after it sets this, so the alert looks back.
        expr: last_over_time(demar_run_diverged[1h]) == 1
        labels: { severity: critical }
        annotations:
          summary: The run ended because its weights were no longer finite.

      - alert: LearnerStalled
        expr: >-
          time() - demar_learner_report_timestamp_seconds > 300
          and demar_actors > 0 and demar_steps < demar_steps_target and demar_run_ended == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: Actors are connected, but the learner has reported no episode for five minutes.

      - alert: NoActors
        expr: demar_actors == 0 and demar_run_ended == 0
        for: 3m # longer than a first start, which compiles kernels
        labels: { severity: critical }
        annotations:
          summary: The run is unfinished and no actor is connected.

      - alert: ServiceDown
        # Services exit when the run ends. Prometheus keeps 15 days.
        expr: up{job=~"coordinator|replay|learner"} == 0 unless on () last_over_time(demar_run_ended[15d]) == 1
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.job }} does not answer, and the run is unfinished.

      - alert: RedisDown
        expr: demar_replay_redis_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The replay service cannot use Redis.

      - alert: ReplayNearlyFull
        expr: demar_replay_bytes > 0.9 * demar_replay_max_bytes
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Checkpoints are not freeing replay. See the learner's log, or raise replay.max_bytes.
