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
              subcommand: [destroy, run-all destroy, run destroy, state rm, state push, workspace delete, force-unlock, taint]
              without_options: &help [--help, -h]
            - {program: *terraform, subcommand: "** apply", any_option: [-destroy, -auto-approve], without_options: *help}
            - program: [pulumi, cdk, cdktf, sst, serverless, sls, sam, vagrant]
              subcommand: [destroy, down, remove, delete, stack rm, state delete]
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
            - {program: vault, subcommand: [delete, kv delete, kv destroy, kv metadata delete, secrets disable], without_options: *help}
        message: This deletes cloud resources or their data for good. List what would go, and let the user confirm it.

      - action: ask
        when:
          command:
            - {program: &kubectl [kubectl, oc], subcommand: [delete, drain], without_options: [--dry-run, --help, -h]}
            - {program: *kubectl, subcommand: scale, options: --replicas=0, without_options: *rehearsal}
            - {program: *kubectl, subcommand: [replace, apply], any_option: [--force, --prune], without_options: *rehearsal}
            - {program: helm, subcommand: [uninstall, delete, del, un], without_options: [--dry-run, --help, -h]}
            - {program: kubeadm, subcommand: reset, without_options: *rehearsal}
        message: This takes workloads or their data out of a cluster. Check the context, and try it with --dry-run first.

      - action: ask
        when:
          command:
            - program: &docker [docker, podman, nerdctl]
              subcommand: [system prune, system reset, volume prune, volume rm, volume remove, stack rm]
              without_options: [--help, --dry-run]
            - {program: *docker, subcommand: image prune, options: --all}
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
