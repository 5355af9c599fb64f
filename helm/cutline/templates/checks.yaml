{{- /* Values that the schema allows one by one, but that would be silently wrong together. */}}
{{- $v := .Values }}
{{- $sasl := $v.kafka.sasl }}
{{- $workers := ternary $v.autoscaling.maxReplicas $v.replicas $v.autoscaling.enabled }}
{{- $names := values $v.topics.names | compact }}
{{- $refusals := dict
  "There are more workers than topics.partitions, so some would stand idle"
    (gt (int $workers) (int $v.topics.partitions))
  "The embedded memory serves one worker; for more, set memory.store to postgresql"
    (and (eq $v.memory.store "embedded") (gt (int $workers) 1) (le (int $workers) (int $v.topics.partitions)))
  "memory.store postgresql and memory.secret go together"
    (ne (eq $v.memory.store "postgresql") (not (empty $v.memory.secret)))
  "autoscaling.minReplicas is above autoscaling.maxReplicas"
    (gt (int $v.autoscaling.minReplicas) (int $v.autoscaling.maxReplicas))
  "terminationGracePeriodSeconds must be at least drainSeconds plus 20, or a drain is cut short"
    (lt (int $v.terminationGracePeriodSeconds) (add (int $v.drainSeconds) 20))
  "Each topic needs a name of its own"
    (ne (len $names) (len (uniq $names)))
  "kafka.sasl.mechanism and kafka.sasl.secret go together, but AWS_MSK_IAM takes no secret"
    (ne (has $sasl.mechanism (list "" "AWS_MSK_IAM")) (empty $sasl.secret))
  "AWS_MSK_IAM and kafka.sasl.awsRegion go together"
    (ne (eq $sasl.mechanism "AWS_MSK_IAM") (not (empty $sasl.awsRegion)))
  "kafka.sasl.extensions needs OAUTHBEARER"
    (and $sasl.extensions (ne $sasl.mechanism "OAUTHBEARER"))
  "OAUTHBEARER and kafka.sasl.tokenUrl go together"
    (ne (eq $sasl.mechanism "OAUTHBEARER") (not (empty $sasl.tokenUrl)))
  "SASL without kafka.tls.enabled sends credentials and posts in the clear; to mean it, set kafka.sasl.allowPlaintext"
    (and $sasl.mechanism (not $v.kafka.tls.enabled) (not $sasl.allowPlaintext))
  "The TLS secrets have no effect without kafka.tls.enabled"
    (and (or $v.kafka.tls.caSecret $v.kafka.tls.clientSecret) (not $v.kafka.tls.enabled))
  "modelCache.offline needs modelCache.existingClaim, filled by `cutline models`"
    (and $v.modelCache.offline (not $v.modelCache.existingClaim))
  "replay.existingClaim is needed, or the results would go with the pod"
    (and $v.replay.enabled (not $v.replay.existingClaim))
  "The desk sits behind a login proxy: name the header with the moderator's name in desk.userHeader"
    (and $v.desk.enabled (not $v.desk.userHeader))
  "Name the login proxy's pods in desk.proxyFrom, or the NetworkPolicy lets nothing reach the desk"
    (and $v.desk.enabled $v.desk.userHeader $v.networkPolicy.enabled (not $v.desk.proxyFrom))
  "Without the NetworkPolicy any pod could pose as a moderator: give the desk a token in desk.secret"
    (and $v.desk.enabled (not $v.networkPolicy.enabled) (not $v.desk.secret))
  "desk.port must differ from monitoring.port, which is open to more than the login proxy"
    (eq (int $v.desk.port) (int $v.monitoring.port))
  "sources.enabled needs a photo memory to fill"
    (and $v.sources.enabled (eq $v.memory.store "none"))
  "Following Jetstream needs settings.jetstream_url"
    (and (has "jetstream" $v.follow.platforms) (not $v.settings.jetstream_url))
  "Following Mastodon needs settings.mastodon_url, and its token in follow.secret"
    (and (has "mastodon" $v.follow.platforms) (not (and $v.settings.mastodon_url $v.follow.secret)))
  "forward.destinations needs their credentials in forward.secret"
    (and $v.forward.destinations (not $v.forward.secret))
  "A GPU is requested through gpu.enabled, not through resources"
    (hasKey ($v.resources.limits | default dict) $v.gpu.resourceName)
}}
{{- range $message, $refused := $refusals }}
{{- if $refused }}{{ fail $message }}{{ end }}
{{- end }}
{{- with $store := $v.settings.photo_store }}
{{- $kept := contains "://" $store }}
{{- range $v.extraVolumeMounts }}{{ $kept = or $kept (hasPrefix .mountPath $store) }}{{ end }}
{{- if not $kept }}{{ fail "settings.photo_store must be in S3 or under one of extraVolumeMounts, or it would go with the pod" }}{{ end }}
{{- end }}
