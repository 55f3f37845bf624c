module consumer {
  requires io.ferrylog;
}
