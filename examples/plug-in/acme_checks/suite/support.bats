@test "the package names its support address" {
  py -c "import ${TFTOOL_NAME//-/_} as package; assert '@' in package.SUPPORT"
}
