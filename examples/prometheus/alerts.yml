groups:
  - name: etasim
    rules:
      - alert: EtasimStalled
        # A run that was killed leaves its text file behind, and shows up here too.
        expr: time() - etasim_last_step_timestamp_seconds > 600 and etasim_task_running == 1
        annotations:
          summary: "{{ $labels.folder }} has finished no step for ten minutes"

      - alert: EtasimDiverging
        expr: etasim_weight_norm > 10 * min_over_time(etasim_weight_norm[30m]) or etasim_surprise > 1e4
        for: 1m
        annotations:
          summary: "{{ $labels.folder }}: weights have grown tenfold in half an hour, or surprise is huge"

      - alert: EtasimSilent
        expr: etasim_firing_rate_hertz == 0 and on (instance, folder, seed, arm) etasim_task_running == 1
        for: 5m
        annotations:
          summary: "{{ $labels.folder }}: population {{ $labels.population }} has stopped firing"

      - alert: EtasimNoRecentCheckpoint
        # Three times the default of --checkpoint-every.
        expr: time() - etasim_last_checkpoint_timestamp_seconds > 900 and on (instance, folder) etasim_task_running == 1
        for: 1m
        annotations:
          summary: "{{ $labels.folder }} has written no checkpoint for 15 minutes"
