install_data('policy.schema.json')
