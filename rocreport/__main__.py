from rocreport.cli import main

main()
