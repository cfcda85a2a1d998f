name: wadd
