apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [worker.yaml, renderer.yaml]

# Raw pages stay in PostgreSQL unless you add this store, or set RAW_STORE_URL below.
#components: [raw-store]

# Set newName to where you pushed each image.
images:
  - {name: issuetracker, newTag: 0.1.0}
  - {name: issuetracker-renderer, newTag: 0.1.0}

# Generated, so that changing a setting restarts the workers.
configMapGenerator:
  - name: issuetracker
    literals:
      - KAFKA_BOOTSTRAP_SERVERS=kafka:9092
      - RENDERER_URL=http://issuetracker-renderer:8090
      - LLM_ENABLED=false
      # With no CPU limit on the pod, the default is one for each of the node's cores.
      - PARSE_PROCESSES=2
