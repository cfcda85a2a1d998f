name: prepare
