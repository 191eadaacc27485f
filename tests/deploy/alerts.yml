# For `promtool test rules`. Each case lists every alert that fires in it.
rule_files: [../../deploy/monitoring/prometheus/alerts.yml]
evaluation_interval: 30s

tests:
  - name: a healthy run, with passing trouble of every kind
    interval: 1m
    input_series:
      - { series: demar_learner_q_tot, values: 40 600 490 490 -490 40x10 }
      - { series: demar_learner_q_bound, values: 100x14 }
      - { series: demar_q_out_of_range, values: 0 1 0x12 }
      - { series: demar_run_diverged, values: 0x14 }
      - { series: demar_run_ended, values: 0x14 }
      - { series: demar_actors, values: 0 0 0 2x11 }
      - { series: demar_steps, values: 0+10x14 }
      - { series: demar_steps_target, values: 1000x14 }
      - { series: demar_learner_report_timestamp_seconds, values: 0x4 300+60x9 }
      - { series: 'up{job="learner"}', values: 0 0 0 1x11 }
      - { series: 'up{job="actor"}', values: 0x14 }
      - { series: demar_replay_redis_up, values: 1 0 1x12 }
      - { series: demar_replay_bytes, values: 50 95 95 89x11 }
      - { series: demar_replay_max_bytes, values: 100x14 }
    promql_expr_test:
      - &silent { expr: 'count_over_time(ALERTS{alertstate="firing"}[1d])', eval_time: 14m, exp_samples: [] }

  - name: Q runs away in either direction
    interval: 1m
    input_series:
      - { series: 'demar_learner_q_tot{instance="up"}', values: 510x14 }
      - { series: 'demar_learner_q_bound{instance="up"}', values: 100x14 }
      - { series: 'demar_learner_q_tot{instance="down"}', values: -510x14 }
      - { series: 'demar_learner_q_bound{instance="down"}', values: 100x14 }
    promql_expr_test:
      - &firing
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: [{ labels: '{alertname="QDiverging"}', value: 2 }]

  - name: Q stays outside its range
    interval: 1m
    input_series: [{ series: demar_q_out_of_range, values: 0x9 1x4 }]
    promql_expr_test:
      - <<: *firing
        exp_samples: [{ labels: '{alertname="QOutOfRange"}', value: 1 }]

  - name: divergence is still shown after the coordinator has exited
    interval: 1m
    input_series:
      - { series: demar_run_diverged, values: 0 1 stale }
      - { series: demar_run_ended, values: 0 1 stale }
      - { series: 'up{job="coordinator"}', values: 1 1 0x12 }
    promql_expr_test:
      - <<: *firing
        exp_samples: [{ labels: '{alertname="RunDiverged"}', value: 1 }]

  - name: a new run clears that
    interval: 1m
    input_series: [{ series: demar_run_diverged, values: 0 1 stale 0x11 }]
    promql_expr_test: [{ <<: *firing, exp_samples: [] }]

  - name: the learner stops reporting
    interval: 1m
    input_series:
      - &no_report { series: demar_learner_report_timestamp_seconds, values: 0x14 }
      - &unfinished { series: demar_run_ended, values: 0x14 }
      - &target { series: demar_steps_target, values: 1000x14 }
      - &halfway { series: demar_steps, values: 500x14 }
      - &two_actors { series: demar_actors, values: 2x14 }
    promql_expr_test:
      - <<: *firing
        exp_samples: [{ labels: '{alertname="LearnerStalled"}', value: 1 }]

  - name: a long last evaluation is no stall
    interval: 1m
    input_series: [*no_report, *unfinished, *target, *two_actors, { series: demar_steps, values: 1000x14 }]
    promql_expr_test: [*silent]

  - name: without actors, the learner is not blamed
    interval: 1m
    input_series: [*no_report, *unfinished, *target, *halfway, &no_actors { series: demar_actors, values: 0x14 }]
    promql_expr_test:
      - <<: *firing
        exp_samples: [{ labels: '{alertname="NoActors"}', value: 1 }]

  - name: a run that has ended needs no actors, reports or services
    interval: 1m
    input_series:
      - *no_report
      - *target
      - *halfway
      - { series: demar_actors, values: 2x7 0x6 }
      - { series: demar_run_ended, values: 1x14 }
      - { series: 'up{job="replay"}', values: 0x14 }
    promql_expr_test: [*silent]

  - name: the coordinator dies before the end
    interval: 1m
    input_series:
      - { series: 'demar_run_ended{job="coordinator"}', values: 0 0 stale }
      - { series: 'up{job="coordinator"}', values: 1 1 0x12 }
    promql_expr_test:
      - <<: *firing
        exp_samples: [{ labels: '{alertname="ServiceDown"}', value: 1 }]

  - name: Redis is lost while replay is nearly full
    interval: 1m
    input_series:
      - { series: demar_replay_redis_up, values: 0x14 }
      - { series: demar_replay_bytes, values: 91x14 }
      - { series: demar_replay_max_bytes, values: 100x14 }
    promql_expr_test:
      - <<: *firing
        exp_samples:
          - { labels: '{alertname="RedisDown"}', value: 1 }
          - { labels: '{alertname="ReplayNearlyFull"}', value: 1 }
