# One SeaweedFS node for raw pages. With a bucket of your own, set RAW_STORE_URL instead.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [seaweedfs.yaml]

configMapGenerator:
  - name: issuetracker
    behavior: merge
    literals:
      - RAW_STORE_URL=s3://issuetracker/raw
      - AWS_ENDPOINT_URL=http://issuetracker-raw-store:8333
