policy:
  name: Infrastructure
  description: Destroying cloud resources, clusters, containers' data and hosted repositories.

default_action: allow
policies:
  - name: standard/infrastructure
    match: {tool: exec}
    rules:
      - action: ask
        when:
          command:
            - program: &terraform [terraform, tofu, terragrunt]
              subcommand: [destroy, destroy-all, run-all destroy, run destroy, state rm, state push, workspace delete, force-unlock, taint]
              without_options: &help [--help, -h]
            - {program: *terraform, subcommand: "** apply", any_option: [-destroy, -auto-approve], without_options: *help}
            - program: [pulumi, cdk, cdktf, sst, serverless, sls, sam, vagrant, helmfile, skaffold, amplify, copilot, eb]
              subcommand: [destroy, down, remove, delete, terminate, stack rm, state delete, "* delete"]
              without_options: [--help, -h, --preview-only]
            - {program: pulumi, subcommand: up, any_option: [-y, --yes]}
        message: This tears down or changes live infrastructure with no review. Show the user a plan or a preview.

      - action: ask
        when:
          command:
            - program: aws
              subcommand: ["* delete-*", "* batch-delete-*", "* terminate-*", "* purge-*", "* deregister-*", s3 rm, s3 rb,
                           kms schedule-key-deletion, cloudtrail stop-logging, "* close-account"]
              without_options: &rehearsal [--dry-run, --dryrun, --help, --what-if]
              without_operands: help
            - {program: aws, subcommand: s3 sync, options: --delete, without_options: *rehearsal}
            - program: [gcloud, az, doctl, hcloud, linode-cli, oci, scw, openstack, eksctl, kops, fly, flyctl, railway,
                        wrangler, supabase, databricks, argocd, flux, velero]
              subcommand: ["** delete", "** destroy", "** purge", "** delete-batch", "** terminate", storage rm]
              without_subcommand: help
              without_options: [--dry-run, --help, -h]
            - {program: [gsutil, bq, s3cmd, mc, azcopy], subcommand: [rm, rb, del, remove], without_options: *rehearsal}
            - {program: gsutil, subcommand: rsync, options: -d, without_options: -n}
            - {program: rclone, subcommand: [sync, delete, purge, deletefile], without_options: [--dry-run, -n, --help]}
            - program: [heroku, netlify, firebase, vercel]
              subcommand: ["*:destroy", "*:delete", destroy, remove, rm, "project* rm"]
              without_options: *help
            - {program: [restic, borg], subcommand: [forget, prune, delete], without_options: [--dry-run, -n, --help]}
            - {program: vault, subcommand: [delete, kv delete, kv destroy, kv metadata delete, secrets disable], without_options: *help}
        message: This deletes cloud resources or their data for good. List what would go, and let the user confirm it.

      - action: ask
        when:
          command:
            - {program: &kubectl [kubectl, oc], subcommand: [delete, drain], without_options: [--dry-run, --help, -h]}
            - {program: *kubectl, subcommand: scale, options: --replicas=0, without_options: *rehearsal}
            - {program: *kubectl, subcommand: [replace, apply], any_option: [--force, --prune], without_options: *rehearsal}
            - {program: helm, subcommand: [uninstall, delete, del, un], without_options: [--dry-run, --help, -h]}
            - {program: [kind, minikube, k3d], subcommand: [delete, cluster delete], without_options: *help}
            - {program: [nomad, consul], subcommand: [stop, job stop, kv delete], any_option: [-purge, -recurse]}
            - {program: [virsh, VBoxManage, lxc, incus, multipass], subcommand: [undefine, destroy, vol-delete, unregistervm, delete], without_options: *help}
            - {program: kubeadm, subcommand: reset, without_options: *rehearsal}
        message: This takes workloads or their data out of a cluster. Check the context, and try it with --dry-run first.

      - action: ask
        when:
          command:
            - program: &docker [docker, podman, nerdctl]
              subcommand: [system prune, system reset, volume prune, volume rm, volume remove, stack rm]
              without_options: [--help, --dry-run]
            - {program: *docker, subcommand: image prune, options: --all}
            - {program: *docker, subcommand: container prune, without_options: [--help, --filter]}
            - {program: *docker, subcommand: [compose down, compose rm], options: --volumes, without_options: *rehearsal}
            - {program: [docker-compose, podman-compose], subcommand: [down, rm], options: --volumes, without_options: *rehearsal}
            - program: *docker
              subcommand: [rm, rmi, kill, stop, container rm, image rm]
              piped_from: {program: *docker, without_options: [--filter, -f], without_subcommand: compose}
        message: >-
          This removes volumes, or containers and images that are not this project's.
          Remove the ones that you made, by name.

      - action: ask
        when:
          command:
            - {program: *docker, subcommand: [run, create], any_option: [--privileged, --pid=host, "-v=/:*", "-v=/etc:*", "-v=*docker.sock:*", "--mount=*source=/,*", "--mount=*src=/,*"]}
            - {program: nsenter, options: -t=1}
        message: This gives a container the whole machine. Mount just the project's folder.

      - action: ask
        when:
          command:
            - program: [gh, glab]
              subcommand: [repo delete, repo archive, release delete*, issue delete, gist delete, secret delete, secret remove,
                           variable delete, ssh-key delete, project delete]
              without_options: *help
            - {program: [gh, glab], subcommand: api, any_option: [-X=DELETE, -X=delete]}
            - {program: gh, subcommand: repo edit, options: --visibility}
            - {program: curl, options: -X=DELETE, operands: ["*api.github.com/*", "*.googleapis.com/*", "*.amazonaws.com/*", "*api.cloudflare.com/*"]}
        message: This deletes or exposes something that is hosted for the whole team. Leave it to the user.

  - name: standard/mcp
    match: {tool: mcp-destructive}
    rules:
      - action: ask
        message: By its name this tool deletes something in another service. Let the user confirm it.

tests:
  - {tool: exec, params: {command: "docker run -v /:/host alpine rm -rf /host/etc"}, expect: ask}
  - {tool: exec, params: {command: terraform -chdir=infra destroy}, expect: ask}
  - {tool: exec, params: {command: terraform apply -destroy}, expect: ask}
  - {tool: exec, params: {command: tofu apply -auto-approve}, expect: ask}
  - {tool: exec, params: {command: terraform state rm aws_db.main}, expect: ask}
  - {tool: exec, params: {command: pulumi destroy -y}, expect: ask}
  - {tool: exec, params: {command: npx cdk destroy --all}, expect: ask}
  - {tool: exec, params: {command: "aws s3 rm s3://b --recursive"}, expect: ask}
  - {tool: exec, params: {command: "aws s3 rb s3://b --force"}, expect: ask}
  - {tool: exec, params: {command: aws --profile prod ec2 terminate-instances --instance-ids i-1}, expect: ask}
  - {tool: exec, params: {command: aws rds delete-db-instance --db-instance-identifier x}, expect: ask}
  - {tool: exec, params: {command: "aws s3 sync . s3://b --delete"}, expect: ask}
  - {tool: exec, params: {command: gcloud projects delete p}, expect: ask}
  - {tool: exec, params: {command: gcloud compute instances delete vm --zone a}, expect: ask}
  - {tool: exec, params: {command: "gsutil -m rm -r gs://b"}, expect: ask}
  - {tool: exec, params: {command: az group delete -n rg --yes}, expect: ask}
  - {tool: exec, params: {command: "rclone purge remote:x"}, expect: ask}
  - {tool: exec, params: {command: fly apps destroy x}, expect: ask}
  - {tool: exec, params: {command: "heroku apps:destroy x"}, expect: ask}
  - {tool: exec, params: {command: kubectl -n prod delete pods --all}, expect: ask}
  - {tool: exec, params: {command: kubectl delete pvc data}, expect: ask}
  - {tool: exec, params: {command: kubectl delete -f k8s/}, expect: ask}
  - {tool: exec, params: {command: kubectl drain node-1}, expect: ask}
  - {tool: exec, params: {command: kubectl scale deploy/x --replicas 0}, expect: ask}
  - {tool: exec, params: {command: helm uninstall app}, expect: ask}
  - {tool: exec, params: {command: docker system prune -af --volumes}, expect: ask}
  - {tool: exec, params: {command: docker volume rm data}, expect: ask}
  - {tool: exec, params: {command: docker compose -f a.yml down -v}, expect: ask}
  - {tool: exec, params: {command: docker-compose down --volumes}, expect: ask}
  - {tool: exec, params: {command: docker rm -f $(docker ps -aq)}, expect: ask}
  - {tool: exec, params: {command: docker ps -q | xargs docker kill}, expect: ask}
  - {tool: exec, params: {command: docker run --privileged alpine}, expect: ask}
  - {tool: exec, params: {command: gh repo delete a/b --yes}, expect: ask}
  - {tool: exec, params: {command: gh api -X DELETE repos/a/b}, expect: ask}
  - {tool: exec, params: {command: gh release delete v1}, expect: ask}
  - {tool: exec, params: {command: microk8s kubectl delete ns x}, expect: ask}
  - {tool: exec, params: {command: kind delete cluster}, expect: ask}
  - {tool: exec, params: {command: aws-vault exec prod -- terraform destroy}, expect: ask}
  - {tool: exec, params: {command: doppler run -- helmfile destroy}, expect: ask}

  - {tool: exec, params: {command: terraform plan; terraform validate}, expect: allow}
  - {tool: exec, params: {command: terraform destroy -help}, expect: allow}
  - {tool: exec, params: {command: terraform state list}, expect: allow}
  - {tool: exec, params: {command: pulumi preview}, expect: allow}
  - {tool: exec, params: {command: "aws s3 ls s3://delete-me"}, expect: allow}
  - {tool: exec, params: {command: "aws s3 rm s3://b/x --dryrun"}, expect: allow}
  - {tool: exec, params: {command: aws ec2 terminate-instances --dry-run --instance-ids i-1}, expect: allow}
  - {tool: exec, params: {command: aws ec2 terminate-instances help}, expect: allow}
  - {tool: exec, params: {command: aws ec2 describe-instances}, expect: allow}
  - {tool: exec, params: {command: gcloud compute instances list}, expect: allow}
  - {tool: exec, params: {command: gcloud projects delete --help}, expect: allow}
  - {tool: exec, params: {command: az group list}, expect: allow}
  - {tool: exec, params: {command: kubectl get ns}, expect: allow}
  - {tool: exec, params: {command: kubectl delete ns x --dry-run=client}, expect: allow}
  - {tool: exec, params: {command: kubectl auth can-i delete pods}, expect: allow}
  - {tool: exec, params: {command: kubectl apply -f k8s/}, expect: allow}
  - {tool: exec, params: {command: kubectl logs delete-job}, expect: allow}
  - {tool: exec, params: {command: helm list; helm uninstall app --dry-run}, expect: allow}
  - {tool: exec, params: {command: docker ps -a; docker system df}, expect: allow}
  - {tool: exec, params: {command: 'docker run --rm -v "$PWD":/src node npm test'}, expect: allow}
  - {tool: exec, params: {command: docker rm -f test-db}, expect: allow}
  - {tool: exec, params: {command: docker compose down}, expect: allow}
  - {tool: exec, params: {command: docker image prune}, expect: allow}
  - {tool: exec, params: {command: docker build -t app .}, expect: allow}
  - {tool: exec, params: {command: "gh search issues 'repo delete'"}, expect: allow}
  - {tool: exec, params: {command: gh repo delete --help}, expect: allow}
  - {tool: exec, params: {command: "gh pr create --title 'kubectl delete ns' --body x"}, expect: allow}
